package console

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/core/digest"
	"github.com/daifuku-ledger/daifuku/internal/core/rules"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

// personalFields knows what an erasure of personal fields would take. It reads the ledger's schemas only when the one in force has changed.
type personalFields struct {
	schemas func(context.Context) ([]*schema.Schema, error)
	known   atomic.Pointer[personalUnder]
}

type personalUnder struct {
	schema *schema.Schema
	fields rules.Fields
}

func (p *personalFields) under(ctx context.Context, present *schema.Schema) rules.Fields {
	if known := p.known.Load(); known != nil && known.schema == present {
		return known.fields
	}
	all, err := p.schemas(ctx)
	if err != nil && present != nil { // as on a front that takes no writes
		all = []*schema.Schema{present}
	}
	fields := rules.PersonalFields(all, func(*schema.Kind) bool { return true })
	if err == nil {
		p.known.Store(&personalUnder{present, fields})
	}
	return fields
}

// veil is what one page does about personal fields. It spares them a chance look, and is no access control.
type veil struct {
	// Lifted means that the visitor has asked to see them, and Used that the page has left one out.
	Lifted, Used bool
	fields       rules.Fields
}

func (v *visit) liftVeilIfAsked() {
	if v.veil.Lifted = v.param("personal") == "show"; v.veil.Lifted {
		v.log.Info("personal fields were asked for in the console", "actor", v.who.Actor(), "page", v.r.URL.Path, "path", clip(v.param("path"), ledger.MaxKeyBytes))
	}
}

func (v *visit) personalPaths() rules.Fields {
	if v.veil.fields == nil {
		v.veil.fields = v.personal.under(v.ctx, v.front.Schema())
	}
	return v.veil.fields
}

var pathStep = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\[\d+\]|[^."\[]+`)

// names returns those along a path such as lines[0].price.
func names(path string) (names []string) {
	for _, step := range pathStep.FindAllString(path, -1) {
		if step[0] == '"' {
			names = append(names, canon.Text([]byte(step)))
		} else if step[0] != '[' {
			names = append(names, step)
		}
	}
	return names
}

// isPersonal also holds for a path inside a personal field, or one that has a personal field inside it.
func (v *visit) isPersonal(kind, path string) bool {
	paths, at := v.personalPaths()[kind], ""
	if len(paths) == 0 {
		return false
	}
	for _, name := range names(path) {
		at = digest.Step(at, name)
	}
	return at == "" || slices.ContainsFunc(paths, func(p string) bool { return strings.HasPrefix(at+".", p+".") || strings.HasPrefix(p, at+".") })
}

// hides reports whether the page must leave out the value at a path, and notes that it has.
func (v *visit) hides(kind, path string) bool {
	hidden := !v.veil.Lifted && v.isPersonal(kind, path)
	v.veil.Used = v.veil.Used || hidden
	return hidden
}

// withoutHidden returns a record's document as it may be sent.
func (v *visit) withoutHidden(r ledger.Record) []byte {
	if paths := v.personalPaths()[r.Key.Kind()]; !v.veil.Lifted && paths != nil {
		return digest.Without(r.Doc, paths)
	}
	return r.Doc
}

// discreet is discreetDetail for a refusal as the warehouse keeps it, after its code.
func (v *visit) discreet(refusal string) string {
	if code, detail, ok := strings.Cut(refusal, ": "); ok {
		return code + ": " + v.discreetDetail(detail)
	}
	return refusal
}

// discreetDetail withholds one that names a personal field, since it may quote the value too.
func (v *visit) discreetDetail(detail string) string {
	for kind, paths := range v.personalPaths() {
		for _, path := range paths {
			if steps := names(path); strings.Contains(detail, steps[len(steps)-1]) && v.hides(kind, path) {
				return "the rest is hidden, since it is about a personal field"
			}
		}
	}
	return detail
}

// url is pageURL for a link that goes on with the same task, and so keeps personal fields shown if they are.
func (v *visit) url(page string, pairs ...string) string {
	if v.veil.Lifted {
		pairs = append(slices.Clip(pairs), "personal", "show")
	}
	return pageURL(page, pairs...)
}

// toggledURL is this page's address with personal fields the other way.
func (v *visit) toggledURL() string {
	query := v.r.URL.Query()
	if query.Set("personal", "show"); v.veil.Lifted {
		query.Del("personal")
	}
	return v.r.URL.Path + "?" + query.Encode()
}
