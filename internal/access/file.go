package access

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
)

// fileLag is how long a token may still work after its line has changed.
const fileLag = 200 * time.Millisecond

// Line is one of a tokens file. Token is nil for a blank one or a comment.
type Line struct {
	Text  []byte
	Token *Token
}

// ParseLines reads the content of a file of one JSON token a line.
func ParseLines(path string, content []byte) (lines []Line, _ Tokens, _ error) {
	tokens := Tokens{}
	for text := range bytes.Lines(bytes.TrimPrefix(content, []byte("\ufeff"))) {
		lines = append(lines, Line{Text: text})
		if text = bytes.TrimSpace(text); len(text) == 0 || text[0] == '#' {
			continue
		}
		token := new(Token)
		if err := json.Unmarshal(text, token, json.RejectUnknownMembers(true)); err != nil {
			return nil, nil, fmt.Errorf("%s:%d: not a token as `daifuku token` writes them: %w", path, len(lines), err)
		} else if err := token.validate(); err != nil {
			return nil, nil, fmt.Errorf("%s:%d: %w", path, len(lines), err)
		} else if tokens[token.SHA256] != nil {
			return nil, nil, fmt.Errorf("%s:%d: an earlier line has the same sha256", path, len(lines))
		}
		tokens[token.SHA256], lines[len(lines)-1].Token = token, token
	}
	return lines, tokens, nil
}

func readTokens(path string) (Tokens, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	_, tokens, err := ParseLines(path, content)
	return tokens, err
}

// LoadTokens reads a tokens file, and refuses one that has none.
func LoadTokens(path string) (Tokens, error) {
	tokens, err := readTokens(path)
	if err == nil && len(tokens) == 0 {
		return nil, fmt.Errorf("%s holds no token; make one with `daifuku token`", path)
	}
	return tokens, err
}

// File is a tokens file that is read again when it has changed. While it is unreadable, its last tokens stand.
type File struct {
	path string
	log  *slog.Logger
	last atomic.Pointer[reading]
	// mu admits one look at a time.
	mu     sync.Mutex
	seen   os.FileInfo
	failed bool
}

type reading struct {
	at     time.Time
	tokens Tokens
	actors map[string]bool
}

// OpenFile fails as [LoadTokens] does.
func OpenFile(path string, log *slog.Logger) (*File, error) {
	f := &File{path: path, log: log}
	f.seen, _ = os.Stat(path) // before the read, so that a change in between is seen later
	tokens, err := LoadTokens(path)
	f.last.Store(readingOf(tokens))
	return f, err
}

func readingOf(tokens Tokens) *reading {
	r := &reading{time.Now(), tokens, map[string]bool{}}
	for _, token := range tokens {
		r.actors[token.Actor] = true
	}
	return r
}

// current looks at the file, unless someone has within maxAge.
func (f *File) current(maxAge time.Duration) *reading {
	since := time.Now().Add(-maxAge)
	if last := f.last.Load(); last.at.After(since) {
		return last
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	next := *f.last.Load()
	if next.at.After(since) {
		return &next
	}
	next.at = time.Now()
	now, err := os.Stat(f.path)
	if err == nil && (f.failed || !os.SameFile(now, f.seen) || now.Size() != f.seen.Size() || !now.ModTime().Equal(f.seen.ModTime())) {
		var tokens Tokens
		if tokens, err = readTokens(f.path); err == nil {
			next, f.seen = *readingOf(tokens), now
			f.log.Info("read the tokens file again", "tokens", len(tokens))
		}
	}
	if err != nil && !f.failed {
		f.log.Error("the tokens file cannot be read, so its earlier tokens stand", "error", err)
	}
	f.failed = err != nil
	f.last.Store(&next)
	return &next
}
