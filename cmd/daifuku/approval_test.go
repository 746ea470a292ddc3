package main

import (
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

const latestJob = `SELECT job FROM daifuku.jobs ORDER BY requested_at DESC LIMIT 1`

func TestAJobWaitsForASecondLogin(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	operator, asker := s.owner.AsNewUser("IN ROLE " + s.rolePrefix + "_operator, " + s.rolePrefix + "_approver")
	approver, second := s.user("approver")
	other, _ := s.user("operator")
	as(t, operator)("job", "policy", "--require-approval").fails(1, "only the warehouse's owner")
	as(t, s.owner)("job", "policy", "--require-approval", "--reason", "four eyes").prints("every job needs approval")

	operator.Rows(`BEGIN; SET CONSTRAINTS ALL IMMEDIATE; UPDATE ops.product SET price = price * 2; DELETE FROM ops.review; COMMIT`)
	job := s.owner.Rows(latestJob)
	s.run("put", "Product/salt", `{}`, "--wait").prints()
	as(t, approver)("job", "show", job[:8]).prints("awaiting_approval: 2 rows", "patch Product/rice\n  price: 4 -> 8\npatch Product/tea\n  price: 1.10 -> 2.20\n")
	as(t, approver)("job", "show", job, "--json").prints(`"path":"price","old_value":1.10,"new_value":2.20`)
	s.owner.Want("0|5.10", `SELECT sum(attempts), (SELECT sum(price) FROM report.product) FROM daifuku.queue`)

	as(t, operator)("job", "approve", job).fails(1, "another login must decide")
	operator.Refuses("another login must decide", `SET ROLE `+s.rolePrefix+`_approver; SELECT daifuku.approve_job('`+job+`')`)
	other.Refuses("permission denied", `SELECT daifuku.approve_job($1)`, job)
	other.Refuses("permission denied", `SELECT daifuku.decide_job($1, true, NULL)`, job)
	operator.Refuses("no revision 5", `SELECT daifuku.request_patch('Product/tea', 5, '{"price": null}')`)

	// What has changed since it was shown is a conflict, and is not overwritten.
	s.run("put", "Product/rice", `{"price": 5}`, "--rev", "0").prints()
	as(t, approver)("job", "approve", job, "--wait").fails(1, "rows not applied: 1")
	as(t, approver)("job", "reject", job, "--reason", "too late").fails(1, "not awaiting approval")
	s.owner.Want("sql:"+asker+"|sql:"+second+"|2.20", `SELECT actor, approved_by, new_value FROM daifuku.field_changes WHERE correlation_id = $1`, job)
	as(t, approver)("audit", "record", "Product/tea").prints("sql:" + asker + ", approved by sql:" + second)
	as(t, approver)("audit", "diff", "--from", "2000-01-01", "--format", "csv").prints(",approved_by\n", ",sql:"+second+"\n")

	as(t, operator)("job", "undo", job).prints("once another login has approved")
	undo := s.owner.Rows(latestJob)
	as(t, approver)("job", "show", undo).prints("undo Product/tea\n  price: 2.20 -> 1.10\n")
	approver.Refuses("give a reason", `SELECT daifuku.reject_job($1, ' ')`, undo)
	as(t, approver)("job", "reject", undo, "--reason", "the new price stands").prints("is rejected")
	if got := as(t, approver)("job", "show", undo, "--wait").fails(1, "rejected"); !strings.Contains(got.Stdout, "the new price stands") {
		t.Errorf("got %s", got.Stdout)
	}
	s.owner.Want("0|2.20", `SELECT count(*), (SELECT price FROM report.product WHERE _id = 'tea') FROM daifuku.queue`)

	s.admin.Rows(`ALTER TABLE daifuku.commit_log DISABLE TRIGGER USER; UPDATE daifuku.commit_log SET extra = extra - 'approved_by' WHERE extra ? 'job'`)
	if got := s.run("verify").fails(1, ""); !strings.Contains(got.Stdout, "does not match its hash") {
		t.Errorf("with the approver taken out: %+v", got)
	}
}

func TestOnlyLargeJobsWaitAndEachPolicyIsRecorded(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	operator, _ := s.user("operator")
	early, err := operator.Begin()
	testenv.Check(t, err)
	defer func() { _ = early.Rollback() }()
	_, err = early.Exec(`SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1`)
	testenv.Check(t, err)
	as(t, s.owner)("job", "policy", "--require-approval", "--over", "1").prints("more than 1 row")
	if _, err := early.Exec(`UPDATE ops.product SET price = 0`); err == nil {
		t.Error("a snapshot from before the policy got round it")
	}

	operator.Rows(`UPDATE ops.product SET price = 3 WHERE _id = 'tea'`)
	as(t, operator)("job", "show", "--wait", s.owner.Rows(latestJob)).prints("1 applied")
	operator.Rows(`INSERT INTO ops.product (_id) VALUES ('a'); INSERT INTO ops.product (_id, name) VALUES ('b', 'B'); DELETE FROM ops.product WHERE _id = 'rice'`)
	as(t, s.owner)("job", "policy", "--off").prints("no job needs approval")
	as(t, operator)("job", "show", s.owner.Rows(latestJob)).prints("awaiting_approval", "add Product/a\nadd Product/b\n  name: (absent) -> \"B\"\ndelete Product/rice\n  name: \"Rice\" -> (absent)")
	s.owner.Want("3", `SELECT count(*) FROM daifuku.queue WHERE due_at = 'infinity'`)
	operator.Want("true|1|true\nfalse||true", `SELECT requires_approval, over_rows, actor LIKE 'sql:_%' FROM daifuku.job_policies ORDER BY changed_at`)
	s.owner.Refuses("is history", `DELETE FROM daifuku.job_policy_log`)
}
