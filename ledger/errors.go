package ledger

import (
	"fmt"
	"strings"
)

// Code is the stable name of a kind of error, the same in Go and over HTTP.
// Test for one with errors.Is.
type Code string

// The codes. Every one but ErrOutcomeUnknown means that nothing was written.
const (
	ErrInvalid             Code = "invalid"
	ErrCrossGroup          Code = "cross_group"
	ErrUnauthenticated     Code = "unauthenticated"
	ErrForbidden           Code = "forbidden"
	ErrNotFound            Code = "not_found"
	ErrDeleted             Code = "deleted"
	ErrErased              Code = "erased"
	ErrHeld                Code = "held"
	ErrExists              Code = "exists"
	ErrNotUnique           Code = "not_unique"
	ErrGuardFailed         Code = "guard_failed"
	ErrIdempotencyMismatch Code = "idempotency_mismatch"
	ErrRevisionMismatch    Code = "revision_mismatch"
	ErrRevisionRequired    Code = "revision_required"
	ErrTooLarge            Code = "too_large"
	ErrSchemaViolation     Code = "schema_violation"
	ErrUnavailable         Code = "unavailable"
	// ErrOutcomeUnknown means that the write may have happened, or may yet.
	// Repeat it under the same idempotency key to find out.
	ErrOutcomeUnknown Code = "outcome_unknown"
)

func (c Code) Error() string { return string(c) }

// Errorf makes an error with this code.
func (c Code) Errorf(format string, args ...any) *Error {
	return &Error{Code: c, Detail: fmt.Sprintf(format, args...)}
}

// Error is a refusal or a failure, with the facts that a caller needs to react.
type Error struct {
	Code   Code   `json:"code"`
	Detail string `json:"detail"`
	// Key and OpIndex name the operation at fault, if one is.
	Key     Key  `json:"key,omitempty"`
	OpIndex *int `json:"op_index,omitempty"`
	// Current is the record that caused the refusal, live or deleted.
	Current *Record `json:"current,omitempty"`
	// Violations lists every way in which the transaction breaks the schema.
	Violations []Violation `json:"violations,omitempty"`
	// Fields are those of the unique line, in an [ErrNotUnique]. The record that has the value is never named.
	Fields []string `json:"fields,omitempty"`
	// First is what the first request under the key wrote, in an [ErrIdempotencyMismatch]. It has no
	// entry for a check, and is nil if the caller's token does not reach all of it.
	First *Result `json:"first,omitempty"`
	// Permanent marks an [ErrUnavailable] that lasts until an operator changes something, so that a retry is in vain.
	Permanent bool `json:"permanent,omitzero"`
	// Cause is for logs and errors.Is. It is never sent to an HTTP caller.
	Cause error `json:"-"`
}

func (e *Error) Error() string {
	text := string(e.Code) + ": " + e.Detail
	if e.Cause != nil {
		text += ": " + e.Cause.Error()
	}
	return text
}

// Is matches the error's [Code].
func (e *Error) Is(target error) bool { return target == error(e.Code) }

func (e *Error) Unwrap() error { return e.Cause }

// Because sets the error's cause, and returns the error.
func (e *Error) Because(cause error) *Error {
	e.Cause = cause
	return e
}

// ForGood makes the error Permanent, and returns it.
func (e *Error) ForGood() *Error {
	e.Permanent = true
	return e
}

// For sets the key at fault, and returns the error.
func (e *Error) For(key Key) *Error {
	e.Key = key
	return e
}

// About sets the record that caused a refusal, and returns the error.
func (e *Error) About(current Record) *Error {
	e.Key, e.Current = current.Key, new(current.Clone())
	return e
}

// NotFound is the error for a key that has no record.
func NotFound(key Key) *Error { return ErrNotFound.Errorf("%s has no record", key).For(key) }

// MaxViolations bounds the violations in one refusal.
const MaxViolations = 1000

// Violation is one way in which a document breaks the schema.
type Violation struct {
	Key     Key `json:"key"`
	OpIndex int `json:"op_index"`
	// Path is such as lines[0].price. It is empty if the fault is the key's.
	Path    string `json:"path"`
	Problem string `json:"problem"`
	// Rule is the schema's line, if that is a business rule, such as check(paid <= total).
	Rule string `json:"rule,omitzero"`
}

func (v Violation) String() string {
	text := strings.TrimSpace(v.Path + " " + v.Problem)
	if v.Rule != "" {
		text += " (the line: " + v.Rule + ")"
	}
	return text
}
