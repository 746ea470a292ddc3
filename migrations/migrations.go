// Package migrations holds the warehouse's schema, as golang-migrate files.
//
// Each file runs as one transaction. An up file adds its number to
// daifuku.applied_migrations and a down file takes it out, which is how a
// migration that was killed is told from one that finished. A released file is never edited.
package migrations

import "embed"

// Files are the numbered up and down files.
//
//go:embed *.sql
var Files embed.FS
