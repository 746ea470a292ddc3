// Weekly files a weekly report, which owns its list of activities, through the types
// that weekly.daifuku generates. It needs a server that was started with that schema.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/daifuku-ledger/daifuku/client"
	"github.com/daifuku-ledger/daifuku/examples/internal/connect"
	"github.com/daifuku-ledger/daifuku/examples/weekly/model"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/typed"
)

func main() { connect.Main(run) }

func run(ctx context.Context, db *client.Client) error {
	if source, err := db.Schema(ctx); err != nil || source == "" {
		return errors.Join(err, errors.New("start the server with --schema examples/weekly/weekly.daifuku"))
	}
	project, err := typed.AddTo(ctx, db, model.ProjectCollection, model.Project{Title: "Spring menu"})
	if err != nil {
		return err
	}
	employee, monday := model.EmployeeKey(rand.Text()), typed.Date{Year: 2026, Month: 1, Day: 26}
	report, err := typed.Add(ctx, db, model.WeeklyReportKey(employee, "2026-W05"), model.WeeklyReport{
		WeekStarting: monday,
		Status:       model.WeeklyReportStatusDraft,
		Activities:   []model.WeeklyReportActivities{{Day: monday, Project: project.Key, Hours: "7.5", Note: "recipes"}},
	})
	if err != nil {
		return err
	}

	// The report and its activities change together, or not at all.
	report.Value.Status = model.WeeklyReportStatusSubmitted
	report.Value.Activities = append(report.Value.Activities, model.WeeklyReportActivities{Day: monday.AddDays(1), Hours: "75"})
	_, err = typed.Update(ctx, db, report)
	refusal, refused := errors.AsType[*ledger.Error](err)
	if !refused || refusal.Code != ledger.ErrSchemaViolation {
		return errors.Join(err, errors.New("the schema was expected to refuse 75 hours in a day"))
	}
	for _, violation := range refusal.Violations {
		fmt.Println("refused:", violation)
	}

	report.Value.Activities[1].Project, report.Value.Activities[1].Hours = project.Key, "7.5"
	if report, err = typed.Update(ctx, db, report); err != nil {
		return err
	}
	fmt.Printf("revision %d is %s, with %d activities; see report.weekly_report__activities\n",
		report.Rev, report.Value.Status, len(report.Value.Activities))
	return nil
}
