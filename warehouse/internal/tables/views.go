package tables

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"

	"github.com/daifuku-ledger/daifuku/internal/text/sqlname"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/report"
)

// A view can lose a column only by being dropped. While a user's view keeps one of ours from that, the column stays, empty and under a name that starts so.
const droppedPrefix = "_dropped_"

func isDropped(c report.Column) bool { return strings.HasPrefix(c.Name, droppedPrefix) }

// isAsItWas reports whether a table's views, function and comments need nothing.
func (r *reshaping) isAsItWas(t *report.Table, a alteration) (same bool, _ error) {
	if a.was == nil {
		return false, nil
	}
	was := *a.was
	was.Columns = inOrderOf(t.Columns, was.Columns)
	if was.Derive() != t.Derive() || was.Revisions() != t.Revisions() || !slices.Equal(was.PersonalColumns(), t.PersonalColumns()) {
		return false, nil
	}
	for _, v := range t.Views(false) {
		existing, err := r.columnsOf(v.Relation)
		if err != nil || slices.ContainsFunc(v.Columns, func(c report.Column) bool { return !has(existing, c.Name) }) {
			return false, err
		}
	}
	var past string
	if r.pastIsWhole(t) {
		past = t.Past.Name
	}
	err := r.tx.QueryRowContext(r.ctx, `SELECT coalesce(min(c.relname), '') = $2 FROM pg_rewrite w
		JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = w.oid AND d.refclassid = 'pg_class'::regclass
		JOIN pg_class c ON c.oid = d.refobjid AND starts_with(c.relname, $3)
		WHERE w.ev_class = $1::regclass`, t.Relation(sqlname.History), past, report.PastPrefix).Scan(&same)
	return same, err
}

// view defines one of ours anew, after its table has been altered so.
func (r *reshaping) view(v report.View, a alteration) error {
	existing, err := r.columnsOf(v.Relation)
	if err == nil && slices.ContainsFunc(existing, func(c report.Column) bool { return slices.Contains(a.drops, c.Name) }) {
		if err = r.try(v.Drop(), nil); pq.As(err, pqerror.DependentObjectsStillExist) != nil {
			err = nil
		} else {
			existing = nil
		}
	}
	if err == nil && existing != nil {
		if err = r.exec(a.renamesIn("VIEW "+v.Relation, existing)); err == nil {
			existing, err = r.columnsOf(v.Relation)
		}
	}
	if err != nil {
		return err
	}
	for _, c := range existing {
		if c.Value = "NULL::" + c.Type; isDropped(c) {
			v.Columns = append(v.Columns, c)
		}
	}
	return r.exec(v.Define(inOrderOf(existing, v.Columns)))
}

// try takes statements back if they fail, or if there is something to look at after them.
func (r *reshaping) try(statements string, look func() error) error {
	if err := r.exec("SAVEPOINT trying"); err != nil {
		return err
	}
	err := r.exec(statements)
	if err == nil && look == nil {
		return r.exec("RELEASE trying")
	} else if err == nil {
		err = look()
	}
	return cmp.Or(r.exec("ROLLBACK TO trying; RELEASE trying"), err)
}

// checkUnused refuses a change that takes away a column which something of a user's uses, in the table, its views or its function.
func (r *reshaping) checkUnused(t *report.Table, columns []string) error {
	relations := pq.StringArray{t.Relation("")}
	for _, v := range t.Views(false) {
		relations = append(relations, v.Relation)
	}
	for _, column := range columns {
		// What would go with the column by itself, as a constraint does, is in nobody's way.
		users, err := pg.List(r.ctx, r.tx, pg.Column[string], `WITH ours AS (SELECT to_regclass(name) AS oid FROM unnest($1::text[]) name)
			SELECT DISTINCT coalesce(pg_describe_object('pg_class'::regclass, w.ev_class, 0), pg_describe_object(d.classid, d.objid, 0))
			FROM ours JOIN pg_attribute c ON c.attrelid = ours.oid AND c.attname = $2
			JOIN pg_depend d ON d.refclassid = 'pg_class'::regclass AND (d.refobjid, d.refobjsubid) = (c.attrelid, c.attnum) AND d.deptype = 'n'
			LEFT JOIN pg_rewrite w ON d.classid = 'pg_rewrite'::regclass AND w.oid = d.objid
			WHERE NOT EXISTS (SELECT FROM ours WHERE oid = w.ev_class) AND NOT EXISTS (SELECT FROM pg_depend own
				WHERE (own.classid, own.objid, own.refobjid, own.refobjsubid) = (d.classid, d.objid, d.refobjid, d.refobjsubid) AND own.deptype = 'a')`,
			relations, column)
		if err == nil && users == nil {
			users, err = r.usersThroughFunction(t, column)
		}
		if err == nil && users == nil {
			users, err = r.usersThroughMaskedFunction(t, column)
		}
		if err != nil {
			return err
		} else if users != nil {
			return fmt.Errorf("%w: %s depends on column %s of report.%s, which would be dropped or change its type; drop that first, or keep the field and add another",
				ErrSchemaRefused, strings.Join(users, ", and "), column, t.Name)
		}
	}
	return nil
}

// usersThroughFunction finds the views that take a column from _as_of. PostgreSQL before 16 does not record that, and shows it only once the column is gone.
func (r *reshaping) usersThroughFunction(t *report.Table, column string) (users []string, _ error) {
	var views pq.Int64Array
	err := r.tx.QueryRowContext(r.ctx, `SELECT array_agg(DISTINCT w.ev_class::bigint) FROM pg_depend d JOIN pg_rewrite w ON w.oid = d.objid
		WHERE d.classid = 'pg_rewrite'::regclass AND d.refclassid = 'pg_proc'::regclass AND d.refobjid = to_regprocedure($1)`, t.AsOf()).Scan(&views)
	if err != nil || views == nil {
		return nil, err
	}
	var broken pq.Int64Array
	err = r.try(fmt.Sprintf("ALTER TABLE %s DROP COLUMN %s CASCADE", t.Relation(""), pq.QuoteIdentifier(column)), func() error {
		return r.tx.QueryRowContext(r.ctx, `SELECT array_agg(view) FROM unnest($1::bigint[]) view
			WHERE pg_get_viewdef(view::oid) LIKE '%?dropped?column?%'`, views).Scan(&broken)
	})
	if err != nil {
		return nil, err
	}
	return pg.List(r.ctx, r.tx, pg.Column[string], `SELECT pg_describe_object('pg_class'::regclass, unnest($1::bigint[])::oid, 0)`, broken)
}

// usersThroughMaskedFunction goes by the text of their definitions, since a view's column cannot be dropped to find out.
func (r *reshaping) usersThroughMaskedFunction(t *report.Table, column string) ([]string, error) {
	return pg.List(r.ctx, r.tx, pg.Column[string], `SELECT DISTINCT pg_describe_object('pg_class'::regclass, w.ev_class, 0)
		FROM pg_depend d JOIN pg_rewrite w ON w.oid = d.objid
		WHERE d.classid = 'pg_rewrite'::regclass AND d.refclassid = 'pg_proc'::regclass AND d.refobjid = to_regprocedure($1)
			AND strpos(translate(pg_get_viewdef(w.ev_class), E',);\n', '    '), translate('.' || quote_ident($2), E',);\n', '    ') || ' ') > 0`, t.MaskedAsOf(), column)
}

// savedGrants returns the statements that give back today's rights on a table's views, and on the columns that stay, under their next names.
func (r *reshaping) savedGrants(t *report.Table, a alteration) (statements string, err error) {
	var views, names, nextNames pq.StringArray
	for _, v := range t.Views(false) {
		views = append(views, v.Relation)
		for _, c := range v.Columns {
			// A column that is replaced keeps its name, and so its rights.
			was := c.Name
			for from, to := range a.renames {
				if to == c.Name && !r.settling {
					was = from
				}
			}
			if was != c.Name || a.renames[was] == "" && (r.settling || !slices.Contains(a.drops, was)) {
				names, nextNames = append(names, was), append(nextNames, c.Name)
			}
		}
	}
	err = r.tx.QueryRowContext(r.ctx, `
		WITH acls (object, columns, acl) AS (
			SELECT name, '', relacl FROM unnest($2::text[]) name JOIN pg_class ON oid = to_regclass(name)
			UNION ALL
			SELECT name, format('(%I)', kept.next), attacl FROM unnest($2 || $1::text) name
			JOIN pg_attribute ON attrelid = to_regclass(name) AND NOT attisdropped JOIN unnest($3::text[], $4::text[]) kept (was, next) ON kept.was = attname
		)
		SELECT coalesce(string_agg(DISTINCT format('GRANT %s %s ON TABLE %s TO %s %s;', privilege_type, columns, object,
			CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END), ''), '')
		FROM acls, aclexplode(acl)`, t.Relation(""), views, names, nextNames).Scan(&statements)
	return statements, err
}
