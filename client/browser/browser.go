// Package browser holds the ES modules that keep an offline copy in IndexedDB, and a form on it. docs/offline.md describes them.
package browser

import "embed"

// Files has daifuku.js, editor.js and merge.js, and their types, for a Go server to serve from one directory.
//
//go:embed *.js *.d.ts
var Files embed.FS

// Module is daifuku.js, which needs no other file.
//
//go:embed daifuku.js
var Module string
