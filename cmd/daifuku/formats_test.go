package main

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/process/localpg"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

// docs/format.md describes the samples. Never make them again: they stand for what users have stored.
type samples string

const format1Samples, format2Samples samples = "testdata/format1", "testdata/format2"

// path returns that of a copy, which the test may change.
func (s samples) path(t *testing.T, name string) string {
	dir := t.TempDir()
	testenv.Check(t, os.CopyFS(dir, os.DirFS(string(s))))
	return filepath.Join(dir, name)
}

func (s samples) warehouse(t *testing.T, dump string) *testenv.Database {
	db := testenv.Postgres(t)
	bin, err := localpg.BinDir()
	testenv.Check(t, err)
	finish(t, exec.Command(filepath.Join(bin, "psql"), "-X", "-v", "ON_ERROR_STOP=1", "-f", s.path(t, dump), db.URL)).prints()
	return db
}

// datastore loads the entities through the emulator's own API, with none of our code.
func (s samples) datastore(t *testing.T) string {
	location := testenv.Datastore(t)
	entities, err := os.ReadFile(s.path(t, "datastore.jsonl"))
	testenv.Check(t, err)
	body := `{"mode":"NON_TRANSACTIONAL","mutations":[{"upsert":` + strings.ReplaceAll(strings.TrimSpace(string(entities)), "\n", `},{"upsert":`) + `}]}`
	project := "http://" + os.Getenv("DATASTORE_EMULATOR_HOST") + "/v1/projects/" + strings.TrimPrefix(location, "datastore://")
	reply, err := http.Post(project+":commit", "application/json", strings.NewReader(body))
	testenv.Check(t, err)
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		t.Fatalf("the emulator answered %s", reply.Status)
	}
	return location
}
