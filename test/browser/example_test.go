package browser_test

import (
	"context"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/front/httpapi"
	"github.com/daifuku-ledger/daifuku/internal/process/child"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
	"github.com/daifuku-ledger/daifuku/test/chromium"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestWeeklyReportIsEditedOffline(t *testing.T) {
	t.Parallel()
	s, err := schema.Load(filepath.Join(testenv.Root(), "examples/weekly/weekly.daifuku"))
	testenv.Check(t, err)
	f, err := front.Open(t.Context(), t.TempDir(), front.Options{Schema: s})
	testenv.Check(t, err)
	defer f.Close()
	server := httptest.NewServer(httpapi.New(f, httpapi.Options{}))
	defer server.Close()
	address, err := child.FreeAddress("")
	testenv.Check(t, err)
	programs, err := testenv.Install("./examples/offline")
	testenv.Check(t, err)
	startPage := func() *child.Process {
		cmd := testenv.Command(filepath.Join(programs, "offline"), "-listen", address)
		cmd.Env = append(cmd.Env, "DAIFUKU_URL="+server.URL)
		process, err := child.Start(cmd)
		testenv.Check(t, err)
		t.Cleanup(func() { process.Stop(os.Kill, 0) })
		testenv.Check(t, process.AwaitReady(t.Context(), func(context.Context) error {
			conn, err := net.Dial("tcp", address)
			if err != nil {
				return err
			}
			return conn.Close()
		}))
		return process
	}
	page, tab := startPage(), chromium.Start(t)
	shows := func(selector, text string) {
		t.Helper()
		var seen string
		defer func() {
			if t.Failed() {
				t.Logf("it shows %q", seen)
			}
		}()
		testenv.Eventually(t, selector+" shows "+text, func() bool {
			seen = tab.Eval(fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.value ?? e.textContent)`, selector))
			return strings.Contains(seen, text)
		})
	}
	const key = "Employee/demo/WeeklyReport/2026-W05"
	serverHas := func(text string) {
		t.Helper()
		testenv.Eventually(t, "the server has "+text, func() bool {
			record, _ := f.Get(t.Context(), key, ledger.GetOptions{})
			return strings.Contains(string(record.Doc), text)
		})
	}
	// The status is drawn a moment after the queue changes, and so may still be that of before a save.
	queueHas := func(writes int) {
		t.Helper()
		tab.Await(fmt.Sprintf(`(window.copy ??= import("./daifuku.js").then((m) => m.open("weekly-report"))).then((c) => c.queued()).then((n) => n === %d)`, writes))
	}
	note := func(text string) {
		tab.Do(chromedp.SendKeys(chromedp.CSS("[name=note]"), text), chromedp.Click(chromedp.CSS("#save")))
	}
	tab.Do(chromedp.Navigate("http://" + address))
	shows("#status", "Online")
	tab.Eval("navigator.serviceWorker.ready")
	note("recipes")
	serverHas(`"note":"recipes"`)
	queueHas(0)
	shows("#status", "Nothing waiting")

	tab.SetOffline(true)
	tab.Do(chromedp.SetValue(chromedp.CSS("[name=hours]"), "7.50"))
	note("<b>on the train</b>")
	queueHas(1)
	shows("#status", "Offline. Edits saved on this device, waiting: 1")
	// With its own server gone too, the page can only have come from the browser.
	page.Stop(os.Kill, 0)
	tab.Do(chromedp.Reload())
	shows("[name=note]", "<b>on the train</b>")
	shows("#status", "Offline. Edits saved on this device, waiting: 1")

	_, err = f.Commit(t.Context(), ledger.Transaction{Ops: []ledger.Op{{Op: ledger.Patch, Key: key, Rev: ledger.Rev(0), Doc: []byte(`{"status":"approved"}`)}}})
	testenv.Check(t, err)
	startPage()
	tab.SetOffline(false)
	shows(".mine", "<b>on the train</b>")
	shows(".theirs", "approved")
	tab.Screenshot("offline-conflict")
	tab.Do(chromedp.Click(chromedp.CSS(".keep-mine")))
	serverHas(`"hours":7.50`)
	shows("#status", "Online. Nothing waiting")

	tab.Do(chromedp.SetValue(chromedp.CSS("[name=hours]"), "75"), chromedp.EmulateViewport(390, 700))
	note("!")
	shows(".conflict p", "hours must be from 0 to 24")
	tab.Screenshot("offline-refusal")
}
