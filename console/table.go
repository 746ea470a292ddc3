package console

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/daifuku-ledger/daifuku/internal/audit"
	"github.com/daifuku-ledger/daifuku/internal/core/canon"
	"github.com/daifuku-ledger/daifuku/internal/text/sheet"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
)

const maxColumns, maxCellLength = 50, 60

type tablePage struct {
	Crumbs []link
	Path   ledger.Key
	// Count is nil if it is not known.
	Count *int64
	// IsListing means that nothing is filtered or sorted. Only then may it be Numbered, as a child collection is, or Descending.
	IsListing, Numbered, Descending bool
	Filter                          filterForm
	// Problem stands beside the filters, so that they can be mended.
	Problem *problem
	Behind  string

	Columns     []column
	MoreColumns int64
	Rows        []row
	// First is empty on the first page, and Next on the last.
	First, Next, Reversed string
	Add, Audit            string
	Downloads             []link
}

type column struct {
	Name string
	// Order is ascending or descending if the table is sorted by it. Sort is empty if it cannot be.
	Order, Sort string
	IsNumber    bool
	path        []*schema.Field
}

type row struct {
	ledger.Record
	// Name is its id or, among records of several parents, its key.
	Name, State string
	Cells       []value
}

func (v *visit) table(path ledger.Key) error {
	v.addFilter(ledger.Collection(path).Kind())
	s, err := v.selection(path)
	if err != nil {
		return v.orTrimmed(path, err)
	}
	page := tablePage{Crumbs: v.crumbs(path), Path: path, IsListing: s.isListing(), Filter: v.filterForm(s), Audit: pageURL("audit", "kind", s.kind)}
	if s.isCollection {
		if page.Audit = pageURL("audit", "under", string(path)); v.mayWrite(path) {
			page.Add = pageURL("edit", "path", string(path))
		}
	}
	for _, format := range []choice{{"csv", "CSV"}, {"jsonl", "JSON Lines"}} {
		page.Downloads = append(page.Downloads, link{format.Text, v.url("export", append(s.pairs(""), "format", format.Value)...)})
	}
	v.hides(s.kind, "") // the downloads would, whatever this page has
	read := v.searchRows
	if page.IsListing {
		read = v.listRows
	}
	records, err := read(&page, s)
	if err != nil {
		page.Problem = v.explain(err)
	}
	v.tabulate(&page, s, records)
	return render(v, "table", string(path), page)
}

func (v *visit) listRows(page *tablePage, s selection) ([]ledger.Record, error) {
	fromSeq, err := v.number("from_seq")
	if err != nil {
		return nil, err
	}
	c := ledger.Collection(s.path)
	options := ledger.ListOptions{Limit: pageSize, After: ledger.Cursor(v.param("after")), FromSeq: *cmp.Or(fromSeq, new(int64)), Descending: v.param("order") == "desc"}
	listed, err := v.catalog.ListAll(v.ctx, c, options)
	if err != nil {
		return nil, err
	}
	order, reverse := "", "desc"
	if options.Descending {
		order, reverse = reverse, order
	}
	page.Count, page.Numbered, page.Descending = listed.Count, c.Parent() != "", options.Descending
	page.Reversed = v.url("browse", "path", string(c), "order", reverse)
	v.turnPages(page, []string{"path", string(c), "order", order}, listed.Next)
	if !page.Numbered {
		counting, cancel := context.WithTimeout(v.ctx, time.Second)
		defer cancel()
		page.Count = v.countRoots(counting, c)
	}
	return listed.Records, nil
}

func (v *visit) searchRows(page *tablePage, s selection) ([]ledger.Record, error) {
	options := s.find
	options.Limit, options.After = pageSize, ledger.Cursor(v.param("after"))
	found, err := v.find(v.ctx, s.kind, options, func() { page.Behind = v.behind(audit.Forever) })
	v.turnPages(page, s.pairs(""), found.Next)
	return found.Records, err
}

func (v *visit) turnPages(page *tablePage, pairs []string, next ledger.Cursor) {
	if v.param("after")+v.param("from_seq") != "" {
		page.First = v.url("browse", pairs...)
	}
	if next != "" {
		page.Next = v.url("browse", append(pairs, "after", string(next))...)
	}
}

func (v *visit) tabulate(page *tablePage, s selection, records []ledger.Record) {
	columns := columnsOf(s.declared, records)
	page.Columns, page.MoreColumns = columns[:min(len(columns), maxColumns)], int64(max(len(columns)-maxColumns, 0))
	for i := range page.Columns {
		v.offerSort(&page.Columns[i], s)
	}
	for _, r := range records {
		next := row{Record: r, Name: string(r.Key), State: stateOf(r)}
		if ledger.Key(r.Key.Siblings()) == s.path {
			next.Name = r.Key.ID()
		}
		for _, c := range page.Columns {
			next.Cells = append(next.Cells, v.cell(s.kind, c.path, schema.ValueAt(r.Doc, c.path)))
		}
		page.Rows = append(page.Rows, next)
	}
}

// columnsOf gives the schema's or, without a kind, the records' own fields by name.
func columnsOf(k *schema.Kind, records []ledger.Record) (columns []column) {
	if k != nil {
		for _, c := range sheet.Columns(k) {
			f := c.Path[len(c.Path)-1]
			columns = append(columns, column{path: c.Path, IsNumber: !f.List && slices.Contains([]schema.Type{schema.Int, schema.Decimal, schema.Float}, f.Type)})
		}
		return columns
	}
	met := canon.Object{}
	for _, r := range records {
		maps.Copy(met, canon.Members(r.Doc))
	}
	for _, name := range slices.Sorted(maps.Keys(met)) {
		columns = append(columns, column{path: []*schema.Field{{Declaration: schema.Declaration{Name: name}}}})
	}
	return columns
}

func joinNames(path []*schema.Field, spell func(string) string) string {
	names := make([]string, len(path))
	for i, f := range path {
		names[i] = spell(f.Name)
	}
	return strings.Join(names, ".")
}

func (v *visit) offerSort(c *column, s selection) {
	name := joinNames(c.path, strings.Clone)
	c.Name = clip(name, maxCellLength)
	next := name
	switch strings.Join(s.find.Sort, ",") {
	case name:
		c.Order, next = "ascending", "-"+name
	case "-" + name:
		c.Order = "descending"
	}
	if schema.Unsortable(c.path) == "" {
		c.Sort = v.url("browse", append(s.pairs("sort"), "sort", next)...)
	}
}

func (v *visit) cell(kind string, path []*schema.Field, json []byte) value {
	f := path[len(path)-1]
	switch {
	case json == nil:
		return value{}
	case f.Type == schema.Object && canon.IsArray(json):
		return value{Text: counted(int64(len(canon.Items(json))), "item")}
	case v.hides(kind, joinNames(path, schema.PathName)):
		return value{Hidden: true}
	case canon.IsString(json):
		return value{Text: clip(canon.Text(json), maxCellLength), Ref: v.refIn(f, json)}
	}
	return value{Text: clip(string(json), maxCellLength)}
}
