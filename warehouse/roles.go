package warehouse

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/golang-migrate/migrate/v4"
	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"

	"github.com/daifuku-ledger/daifuku/internal/text/sqlname"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/health"
	"github.com/daifuku-ledger/daifuku/warehouse/internal/pg"
)

// ErrMayNotGrant means that this role may not create roles, or does not own the warehouse. Nothing was changed.
var ErrMayNotGrant = errors.New("this role may not create the roles, or grant their rights")

const rolesScript = `-- Daifuku's roles. Run this in the warehouse's database, as anyone who may create roles.
-- Unless that is a superuser or the warehouse's owner, the owner then runs daifuku roles again.
{create}DO {quote} BEGIN
{entrust}IF NOT pg_has_role({owner name}, 'USAGE') THEN
    RAISE NOTICE 'the roles exist; to give them their rights, run daifuku roles as %', {owner name};
    RETURN;
END IF;

-- Nobody else may ask for changes. A dump without rights forgets that.
` + withdraw + `

-- All but a reader read everything, also what later migrations and schemas add.
GRANT USAGE ON SCHEMA daifuku, daifuku_meta, report TO {analyst}, {operator}, {approver}, {replicator};
GRANT SELECT ON ALL TABLES IN SCHEMA daifuku, daifuku_meta, report TO {analyst}, {operator}, {approver}, {replicator};
ALTER DEFAULT PRIVILEGES FOR ROLE {owner} IN SCHEMA daifuku, report GRANT SELECT ON TABLES TO {analyst}, {operator}, {approver}, {replicator};

-- A reader has only the views without personal values.
GRANT USAGE ON SCHEMA masked TO {reader}, {analyst}, {operator}, {approver};
GRANT SELECT ON ALL TABLES IN SCHEMA masked TO {reader}, {analyst}, {operator}, {approver};
ALTER DEFAULT PRIVILEGES FOR ROLE {owner} IN SCHEMA masked GRANT SELECT ON TABLES TO {reader}, {analyst}, {operator}, {approver};

-- An approver decides on the jobs of others.
GRANT EXECUTE ON FUNCTION daifuku.approve_job, daifuku.reject_job TO {approver};

-- An operator asks for changes, and writes no table.
GRANT USAGE ON SCHEMA ops TO {operator};
GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA ops TO {operator};
ALTER DEFAULT PRIVILEGES FOR ROLE {owner} IN SCHEMA ops GRANT SELECT, INSERT, UPDATE, DELETE ON TABLES TO {operator};
GRANT EXECUTE ON FUNCTION daifuku.request_add, daifuku.request_patch, daifuku.request_delete,
    daifuku.undo_job, daifuku.retry_followups TO {operator};

-- A replicator writes rows. It owns nothing, so it cannot turn off the triggers that guard history.
GRANT INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA daifuku, report TO {replicator};
ALTER DEFAULT PRIVILEGES FOR ROLE {owner} IN SCHEMA daifuku, report GRANT INSERT, UPDATE, DELETE ON TABLES TO {replicator};
-- Its console calls these for visitors.
GRANT EXECUTE ON FUNCTION daifuku.approve_job, daifuku.reject_job, daifuku.undo_job, daifuku.retry_followups TO {replicator};
END {quote};
`

// RolesScript returns the SQL that makes the roles PREFIX_reader, _analyst, _operator, _approver and _replicator, where
// they are missing, and gives them their rights. They cannot log in: grant them to those who can.
func (w *Warehouse) RolesScript(ctx context.Context, prefix string) (string, error) {
	return pg.Call(ctx, w.db, func() (string, error) {
		owner, _, err := w.owner(ctx)
		if err != nil {
			return "", err
		}
		// A name may hold any text, so the block is quoted by a tag that none holds.
		quote := "$roles$"
		for strings.Contains(owner+prefix, quote) {
			quote = "$x" + quote[1:]
		}
		names := []string{"{owner}", pq.QuoteIdentifier(owner), "{owner name}", pq.QuoteLiteral(owner), "{quote}", quote}
		var create, entrust strings.Builder
		for _, job := range []string{"reader", "analyst", "operator", "approver", "replicator"} {
			role := prefix + "_" + job
			if len(role) > sqlname.MaxBytes {
				return "", fmt.Errorf("the role %q would be over PostgreSQL's limit of %d bytes", role, sqlname.MaxBytes)
			}
			var exists bool
			if err := w.db.Pool.QueryRowContext(ctx, `SELECT EXISTS (SELECT FROM pg_roles WHERE rolname = $1)`, role).Scan(&exists); err != nil {
				return "", err
			} else if !exists {
				fmt.Fprintf(&create, "CREATE ROLE %s NOLOGIN;\n", pq.QuoteIdentifier(role))
				// So that the owner can hand it out. Whoever creates a role can already, and may not grant that to itself.
				fmt.Fprintf(&entrust, "IF current_user <> %s THEN GRANT %s TO %s WITH ADMIN OPTION; END IF;\n",
					pq.QuoteLiteral(owner), pq.QuoteIdentifier(role), pq.QuoteIdentifier(owner))
			}
			names = append(names, "{"+job+"}", pq.QuoteIdentifier(role))
		}
		return strings.NewReplacer(append(names, "{create}", create.String(), "{entrust}", entrust.String())...).Replace(rolesScript), nil
	})
}

// owner also reports whether this session has the owner's rights.
func (w *Warehouse) owner(ctx context.Context) (name string, actsAs bool, _ error) {
	err := w.db.Pool.QueryRowContext(ctx, `SELECT pg_get_userbyid(relowner), pg_has_role(relowner, 'USAGE')
		FROM pg_class WHERE oid = 'daifuku.commit_log'::regclass`).Scan(&name, &actsAs)
	return name, actsAs, err
}

// CreateRoles runs [Warehouse.RolesScript], all or nothing. It can be run again.
func (w *Warehouse) CreateRoles(ctx context.Context, prefix string) error {
	script, err := w.RolesScript(ctx, prefix)
	if err != nil {
		return err
	}
	return pg.Run(ctx, w.db, func() error {
		owner, actsAs, err := w.owner(ctx)
		if err != nil {
			return err
		} else if !actsAs {
			return fmt.Errorf("%w: the warehouse's owner is %s", ErrMayNotGrant, owner)
		}
		_, err = w.db.Pool.ExecContext(ctx, script)
		if refusal := pq.As(err, pqerror.InsufficientPrivilege); refusal != nil {
			return fmt.Errorf("%w: %s", ErrMayNotGrant, refusal.Message)
		}
		return err
	})
}

// LimitRole keeps a SQL role, and its members, to the keys at and beneath these keys or collections, in every table, view and function.
// That replaces any limit that it had, and with none it has no limit. It gives the role no right. Only the warehouse's owner can do it.
func (w *Warehouse) LimitRole(ctx context.Context, role string, under ...ledger.Key) error {
	var paths []string
	for _, path := range under {
		if path.Validate() != nil && ledger.Collection(path).Validate() != nil {
			return path.Validate()
		}
		paths = append(paths, string(path))
	}
	return w.port.Limit(ctx, role, paths)
}

// withdraw is a block of PL/pgSQL. It leaves the functions that its role does not own.
const withdraw = `DECLARE
    signature regprocedure;
BEGIN
    FOR signature IN SELECT oid FROM ` + health.Exposed + ` AND pg_has_role(proowner, 'USAGE')
    LOOP
        EXECUTE format('REVOKE ALL ON FUNCTION %s FROM PUBLIC', signature);
    END LOOP;
END;`

// withdrawExposed takes the migration lock, since PostgreSQL fails one of two changes to a function's rights at once.
func (w *Warehouse) withdrawExposed(ctx context.Context) error {
	needed, err := pg.Call(ctx, w.db, func() (needed bool, err error) {
		err = w.db.Pool.QueryRowContext(ctx, `SELECT EXISTS (SELECT FROM `+health.Exposed+` AND pg_has_role(proowner, 'USAGE'))
			AND NOT current_setting('transaction_read_only')::boolean`).Scan(&needed)
		return needed, err
	})
	if err != nil || !needed {
		return err
	}
	return w.locked(ctx, func(_ *migrate.Migrate, conn *sql.Conn, _ Version) error {
		_, err := conn.ExecContext(ctx, `DO $$`+withdraw+`$$`)
		return err
	})
}
