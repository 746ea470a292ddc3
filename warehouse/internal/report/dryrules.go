package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lib/pq"

	"github.com/daifuku-ledger/daifuku/schema"
)

// This file has the tests of daifuku.dry_run that are about business rules and unique lines.

// typedAt returns a field of a document as its type, with its default.
func typedAt(doc string, path []*schema.Field) string {
	f, value := path[len(path)-1], ValueAt(doc, path, pq.QuoteLiteral)
	if f.Default != nil {
		value = fmt.Sprintf("coalesce(nullif(%s, 'null'), CASE WHEN jsonb_typeof(%s) = 'object' THEN %s END)",
			value, ValueAt(doc, path[:len(path)-1], pq.QuoteLiteral), literal(f.Default))
	}
	if f.List {
		return Convert(schema.JSON, value)
	}
	return Convert(f.Type, value)
}

func changes(paths ...[]*schema.Field) string {
	tests := []string{"false"}
	for _, path := range paths {
		if path != nil {
			tests = append(tests, typedAt("r.doc", path)+" IS DISTINCT FROM "+typedAt("r.old", path))
		}
	}
	return "(" + strings.Join(tests, " OR ") + ")"
}

// holds is NULL if a value is missing.
func holds(c *schema.Comparison, doc string) string {
	if c == nil {
		return "false"
	}
	subject := c.Subject().Path
	side := func(o schema.Operand) string {
		if o.Path != nil {
			return typedAt(doc, o.Path)
		}
		return Convert(subject[len(subject)-1].Type, literal(o.Value))
	}
	left := side(c.Left)
	if subject[len(subject)-1].Type == schema.String {
		left += ` COLLATE "C"`
	}
	return fmt.Sprintf("(%s %s %s)", left, c.Operator, side(c.Right))
}

func ruleTests(k *schema.Kind) []test {
	tests := []test{{problem: "its key must look like " + k.KeyShape(), fails: "r.doc IS NOT NULL AND r.key || '/' !~ " + keyPattern(k)}}
	if f := k.Serial; f != nil {
		path := []*schema.Field{f}
		tests = append(tests, test{pq.QuoteLiteral(pathText(path)), "is the ledger's to give", schema.PathName(f.Name) + ": " + f.Signature(),
			fmt.Sprintf("nullif(%s, 0) <> coalesce(%s, %d + r.seq)", typedAt("r.doc", path), typedAt("r.old", path), f.Serial-1)})
	}
	for _, rule := range k.Rules {
		add := func(problem, format string, args ...any) {
			tests = append(tests, test{problem: problem, line: rule.String(), fails: fmt.Sprintf(format, args...)})
		}
		applies := fmt.Sprintf("r.old IS NOT NULL AND %s IS NOT TRUE", holds(rule.Condition, "r.old"))
		switch rule.Type {
		case schema.Check:
			c := rule.Condition
			add("does not pass", "NOT %s AND (r.old IS NULL OR %s)", holds(c, "r.doc"), changes(c.Left.Path, c.Right.Path))
		case schema.NeedsParent:
			add("its parent is not live", "r.doc IS NOT NULL AND NOT daifuku.will_live($1, r.parent_key)")
		case schema.Keep:
			add("cannot be deleted, or go back to meeting the condition", "%s AND (r.doc IS NULL OR %s)", applies, holds(rule.Condition, "r.doc"))
		case schema.Frozen:
			add("cannot change so", "%s AND r.doc IS NOT NULL AND (%s OR %s)", applies, holds(rule.Condition, "r.doc"), changes(frozenBy(rule, k)...))
		}
	}
	return tests
}

// frozenBy leaves out a serial, which has a test of its own.
func frozenBy(rule *schema.Rule, k *schema.Kind) (paths [][]*schema.Field) {
	for _, t := range rule.Fields {
		paths = append(paths, t.Path)
	}
	for i := 0; i < len(k.Fields) && rule.Fields == nil; i++ {
		paths = append(paths, k.Fields[i:i+1])
	}
	return slices.DeleteFunc(paths, func(path []*schema.Field) bool { return path[0] == k.Serial })
}

// needTests are about deleting a record that another needs. They take one that the job changes not to need it any more.
func needTests(k *schema.Kind, tables []*Table) (tests []test) {
	for _, t := range tables {
		needs := func(line, column, stays string) {
			tests = append(tests, test{problem: "cannot be deleted while a live " + t.Kind.Name + " needs it", line: line,
				fails: fmt.Sprintf("r.doc IS NULL AND EXISTS (SELECT FROM %s x WHERE x.%s = r.key AND %s)", t.Relation(""), column, stays)})
		}
		if t.Parent == nil && t.Kind.Parent == k && t.Kind.NeedsParent() {
			needs(string(schema.NeedsParent), "_parent_key", "daifuku.will_live($1, x._key)")
		}
		for _, c := range t.shown() {
			if c.Field != nil && c.Field.Exists && c.Field.Ref == k {
				needs(schema.PathName(c.Field.Name)+": "+c.Field.Signature(), c.quoted(), "daifuku.asked_op($1, x._key) IS NULL")
			}
		}
	}
	return tests
}

// repeats gives the requests that would take a unique value which another record has, or asks for. It reads the kind only if one changes such a value.
func repeats(x *schema.Index) string {
	values, paths := []string{"true"}, [][]*schema.Field{}
	if x.In != nil {
		values[0] = fmt.Sprintf("(string_to_array(r.key, '/'))[:%d]", 2*len(x.In.Path()))
	}
	for _, t := range x.Terms {
		value := typedAt("r.doc", t.Path)
		if t.NoCase {
			value = "lower(" + value + ")"
		}
		values, paths = append(values, value), append(paths, t.Path)
	}
	return fmt.Sprintf(`SELECT key, '', 'another record has the same value', %s FROM (
	SELECT key, asks, count(*) OVER (PARTITION BY %s) AS holders FROM (
		SELECT key, doc, %s AS asks FROM r
		UNION ALL SELECT key, doc, false FROM daifuku.records held
		WHERE kind = %s AND NOT EXISTS (SELECT FROM r WHERE r.key = held.key) AND EXISTS (SELECT FROM r WHERE %[3]s)
	) r WHERE ROW(%[2]s) IS NOT NULL) counted WHERE asks AND holders > 1`,
		pq.QuoteLiteral(x.String()), strings.Join(values, ", "), changes(paths...), pq.QuoteLiteral(x.Kind.Name))
}
