package console

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/daifuku-ledger/daifuku/internal/access"
	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
	"github.com/daifuku-ledger/daifuku/ledger"
)

//go:embed templates/* static
var files embed.FS

// templates has a set for each page: its own file, the layout and the parts that pages share.
// They are parsed at the first page, since most commands show none.
var templates = sync.OnceValue(func() map[string]*template.Template {
	sets := map[string]*template.Template{}
	shared := template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/_*.html"))
	for name := range sections {
		sets[name] = template.Must(template.Must(shared.Clone()).ParseFS(files, "templates/"+name+".html"))
	}
	return sets
})

// sections says under which entry of the menu each page stands.
var sections = map[string]string{
	"overview": "Overview", "roots": "Browse", "table": "Browse", "record": "Browse", "edit": "Browse", "confirm": "Browse", "stale": "Browse",
	"audit": "Audit", "jobs": "Jobs", "job": "Jobs", "background": "Background", "chain": "Background", "schema": "Schema",
	"search": "", "signin": "", "error": "",
}

type link struct{ Text, URL string }

var menu = []link{
	{"Overview", "/"}, {"Browse", "/console/browse"}, {"Audit", "/console/audit"}, {"Jobs", "/console/jobs"},
	{"Background", "/console/background"}, {"Schema", "/console/schema"},
}

type layout[T any] struct {
	Title, Section string
	// Menu is empty for a visitor who has yet to sign in.
	Menu []link
	Who  access.Principal
	// Sought is the text in the header's box.
	Sought  string
	Refused *problem
	// Toggle leads to this page with personal fields the other way.
	Veil   veil
	Toggle string
	Page   T
}

func render[T any](v *visit, name, title string, page T) error {
	frame := layout[T]{Title: title, Section: sections[name], Who: v.who, Sought: v.r.Form.Get("q"), Refused: v.refused, Veil: v.veil, Page: page}
	if v.r.Method == http.MethodGet {
		frame.Toggle = v.toggledURL()
	}
	if v.gate.Open() || v.who.Has(access.Read) {
		frame.Menu = menu
	}
	return renderPart(v, name, "layout", frame)
}

func renderPart[T any](v *visit, name, part string, data T) error {
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	return templates()[name].ExecuteTemplate(&v.body, part, data)
}

func (v *visit) redirect(to string) error {
	http.Redirect(v.w, v.r, to, http.StatusSeeOther)
	return nil
}

// problem is an error as a person should see it.
type problem struct {
	Heading, Detail string
	// Key is the record to go back to, if there is one.
	Key ledger.Key
	// Passing means that it is worth trying again.
	Passing bool
	status  int
}

var headings = map[ledger.Code]string{
	ledger.ErrInvalid: "Check what you entered", ledger.ErrForbidden: "Not allowed", ledger.ErrNotFound: "Nothing here",
	ledger.ErrRevisionMismatch: "It has changed meanwhile", ledger.ErrSchemaViolation: "That cannot be saved",
	ledger.ErrNotUnique:   "Another record has that value",
	ledger.ErrUnavailable: "Not available", ledger.ErrOutcomeUnknown: "It may or may not have happened",
}

// explain is describe for what is wrong with the whole request, and so also sets the status.
func (v *visit) explain(err error) *problem {
	p := v.describe(err)
	v.status = p.status
	return p
}

// describe sends a cause only to the log, since it may name hosts.
func (v *visit) describe(err error) *problem {
	refusal, ok := errors.AsType[*ledger.Error](err)
	if !ok {
		refusal = ledger.ErrUnavailable.Errorf("the warehouse did not answer, or is not ready. The server's log has the cause").Because(err)
	}
	if refusal.Cause != nil && v.r.Context().Err() == nil {
		v.log.Warn("a page of the console failed", "page", v.r.Pattern, "error", refusal.Cause)
	}
	p := &problem{Heading: cmp.Or(headings[refusal.Code], "Refused"), Detail: refusal.Detail, Passing: refusal.Cause != nil, status: httpwire.StatusOf[refusal.Code]}
	if len(refusal.Violations) > 0 {
		p.Detail = v.discreetDetail(refusal.Detail)
	}
	if refusal.Key.Validate() == nil && v.who.Reaches(refusal.Key) {
		p.Key = refusal.Key
	}
	return p
}

func (v *visit) fail(err error) {
	v.body.Reset()
	v.veil, v.refused = veil{}, nil
	p := v.explain(err)
	_ = render(v, "error", p.Heading, p) // it has nothing that could fail
}

// staticVersion changes with the files, so that a browser may keep them for good.
var staticVersion = func() string {
	sum := sha256.New()
	names, _ := fs.Glob(files, "static/*")
	for _, name := range names {
		content, _ := files.ReadFile(name)
		sum.Write(content)
	}
	return hex.EncodeToString(sum.Sum(nil)[:6])
}()

func serveStatic(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("v") == staticVersion {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, files, "static/"+r.PathValue("file"))
}

// tones colour the states of chains, subscriptions and indexes.
var tones = map[string]string{
	"done": "good", "active": "good", "ready": "good", "compensating": "warn", "paused": "warn", "building": "warn", "stuck": "bad", "failing": "bad", "broken": "bad",
}

var functions = template.FuncMap{
	"static":      func(name string) string { return "/console/static/" + name + "?v=" + staticVersion },
	"browse":      browseURL,
	"url":         pageURL,
	"text":        func(key ledger.Key) string { return string(key) },
	"number":      grouped,
	"count":       counted,
	"second":      toSecond,
	"microsecond": toMicrosecond,
	"tone":        func(state string) string { return tones[state] },
	"short":       func(id string) string { return id[:8] },
	"exact":       exact,
	"sentence": func(text string) string {
		// One that starts with a key or a parameter keeps its spelling.
		if first, _, _ := strings.Cut(text, " "); first != "" && strings.Trim(first, "abcdefghijklmnopqrstuvwxyz") == "" {
			text = strings.ToUpper(text[:1]) + text[1:]
		}
		return text + "."
	},
}

// pageURL takes names and values in turn, and leaves out the values that are empty.
func pageURL(page string, pairs ...string) string {
	var query []string
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			query = append(query, pair[0]+"="+strings.ReplaceAll(url.QueryEscape(pair[1]), "%2F", "/"))
		}
	}
	return strings.TrimSuffix("/console/"+page+"?"+strings.Join(query, "&"), "?")
}

func browseURL(path ledger.Key) string { return pageURL("browse", "path", string(path)) }

func toSecond(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

func toMicrosecond(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05.000000 UTC") }

func exact(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000Z") }

var english = message.NewPrinter(language.English)

func grouped(n int64) string { return english.Sprint(n) }

func counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return grouped(n) + " " + noun
}

// clip cuts text to most characters.
func clip(text string, most int) string {
	if short := fmt.Sprintf("%.*s", most, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}
