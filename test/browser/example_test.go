package browser_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/daifuku-ledger/daifuku/front"
	"github.com/daifuku-ledger/daifuku/front/httpapi"
	"github.com/daifuku-ledger/daifuku/internal/process/child"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
	"github.com/daifuku-ledger/daifuku/ledger"
	"github.com/daifuku-ledger/daifuku/schema"
	"github.com/daifuku-ledger/daifuku/test/browsers"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var install = sync.OnceValues(func() (string, error) { return testenv.Install("./examples/offline") })

// desk is the example's page in a browser, and the ledger behind it.
type desk struct {
	*browsers.Tab
	t            *testing.T
	front        *front.Front
	api, address string
	page         *child.Process
	// hung, while it is set, keeps requests waiting until it is closed.
	hung atomic.Pointer[chan struct{}]
	key  ledger.Key
}

func newDesk(t *testing.T, engine browsers.Engine, options browsers.Options) *desk {
	s, err := schema.Load(filepath.Join(testenv.Root(), "examples/weekly/weekly.daifuku"))
	testenv.Check(t, err)
	d := &desk{t: t}
	d.front, err = front.Open(t.Context(), t.TempDir(), front.Options{Schema: s})
	testenv.Check(t, err)
	t.Cleanup(func() { testenv.Check(t, d.front.Close()) })
	api := httpapi.New(d.front, httpapi.Options{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if hung := d.hung.Load(); hung != nil {
			select {
			case <-*hung:
			case <-t.Context().Done():
			}
		}
		api.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	d.api = server.URL
	d.address, err = child.FreeAddress("")
	testenv.Check(t, err)
	d.startPage()
	d.Tab = browsers.Start(t, engine, options)
	return d
}

func (d *desk) startPage() {
	programs, err := install()
	testenv.Check(d.t, err)
	cmd := testenv.Command(filepath.Join(programs, "offline"), "-listen", d.address)
	cmd.Env = append(cmd.Env, "DAIFUKU_URL="+d.api)
	page, err := child.Start(cmd)
	testenv.Check(d.t, err)
	d.t.Cleanup(func() { page.Stop(os.Kill, 0) })
	testenv.Check(d.t, page.AwaitReady(d.t.Context(), func(context.Context) error {
		conn, err := net.Dial("tcp", d.address)
		if err != nil {
			return err
		}
		return conn.Close()
	}))
	d.page = page
}

// visit opens a week of 2026.
func (d *desk) visit(week int) {
	d.t.Helper()
	d.key = ledger.Key(fmt.Sprintf("Employee/demo/WeeklyReport/2026-W%02d", week))
	d.Open("http://" + d.address + "/?week=" + d.key.ID())
}

const firstRow = `{"day":"2026-01-26","hours":8,"note":"first","project":"Project/menu"}`

// begin opens a week that the server has a report for.
func (d *desk) begin(week int) {
	d.t.Helper()
	d.key = ledger.Key(fmt.Sprintf("Employee/demo/WeeklyReport/2026-W%02d", week))
	d.commit(ledger.Op{Op: ledger.Add, Doc: []byte(`{"week_starting":"2026-01-26","status":"draft","activities":[` + firstRow + `]}`)})
	d.visit(week)
	d.Shows("[name=note]", "first")
	d.Shows("#status", "Online")
}

// commit is another device's write.
func (d *desk) commit(op ledger.Op) {
	d.t.Helper()
	if op.Key = d.key; op.Op != ledger.Add {
		op.Rev = ledger.AnyLive()
	}
	_, err := d.front.Commit(d.t.Context(), ledger.Transaction{Ops: []ledger.Op{op}})
	testenv.Check(d.t, err)
}

func (d *desk) patch(doc string) {
	d.t.Helper()
	d.commit(ledger.Op{Op: ledger.Patch, Doc: []byte(doc)})
}

// sync spares the wait for the next one.
func (d *desk) sync() { d.Eval(`dispatchEvent(new Event("online"))`) }

func (d *desk) disconnect() {
	d.t.Helper()
	d.SetOffline(true)
	d.sync()
	d.Shows("#status", "Offline")
}

func (d *desk) reconnect() { d.SetOffline(false); d.sync() }

// settled waits until the page says that all is stored, and then holds the server to that.
func (d *desk) settled(fragments ...string) ledger.Record {
	d.t.Helper()
	d.Await(`document.querySelector("#status").textContent == "Online. Nothing waiting."`)
	record, err := d.front.Get(d.t.Context(), d.key, ledger.GetOptions{})
	for _, fragment := range fragments {
		if !strings.Contains(string(record.Doc), fragment) || d.Has("#conflict") {
			d.t.Fatalf("the server has %s, %v; want %s, and no conflict", record.Doc, err, fragment)
		}
	}
	return record
}

func (d *desk) fillLast(name, text string) {
	d.t.Helper()
	d.Fill("#activities > :last-child [name="+name+"]", text)
}

func (d *desk) addRow(note string) {
	d.t.Helper()
	d.Click("#add")
	d.fillLast("project", "shop")
	d.fillLast("hours", "1.50")
	d.fillLast("note", note)
}

func TestTheWeeklyReportLosesNoWork(t *testing.T) {
	browsers.Each(t, func(t *testing.T, engine browsers.Engine) {
		d := newDesk(t, engine, browsers.Options{})
		d.Resize(390, 700)
		for _, story := range []func(*desk){opensWithNoNetwork, keepsBothRows, endsARefusal, keepsWhatItCannotShow, noticesAnEnd, saysWhatIsWrong, savesOnce} {
			story(d)
		}
	})
}

func opensWithNoNetwork(d *desk) {
	d.begin(1)
	d.Eval("navigator.serviceWorker.ready")
	d.page.Stop(os.Kill, 0) // so the page can only come from the browser
	d.Fill("[name=note]", "<b>on the train</b>")
	d.Click("#save")
	d.Shows("#status", "Offline. 1 edit saved on this device, waiting.")
	d.visit(1)
	d.Shows("[name=note]", "<b>on the train</b>")
	d.Shows("#status", "Offline. 1 edit saved on this device, waiting.")
	d.startPage()
	d.sync()
	d.settled("on the train")
}

func keepsBothRows(d *desk) {
	d.begin(2)
	for row, theirs := range []string{"submitted", "approved"} {
		d.disconnect()
		d.addRow(fmt.Sprint("row ", row))
		d.Click("#save")
		d.Shows("#status", "1 edit saved")
		d.patch(`{"status":"` + theirs + `"}`)
		d.reconnect()
		d.Shows("#theirs", theirs)
	}
	// The other device saves again while the conflict is open.
	d.patch(`{"activities":[` + firstRow + `,{"day":"2026-01-27","hours":2,"note":"their row","project":"Project/menu"}]}`)
	d.sync()
	d.Shows("#theirs", "their row")
	d.Screenshot("offline-conflict")
	d.Click("#keep-mine")
	d.settled(`"first"`, `"hours":1.50,"note":"row 0"`, `"row 1"`, `"their row"`, `"approved"`)
}

func endsARefusal(d *desk) {
	d.begin(3)
	d.Fill("[name=hours]", "25"+browsers.Enter)
	d.Shows("#why", "hours must be from 0 to 24")
	d.Shows("[name=hours]", "25")
	d.Screenshot("offline-refusal")
	d.Fill("[name=hours]", "12"+browsers.Enter)
	d.Shows("#status", "Nothing waiting")
	d.settled(`"hours":12`)

	// The next real conflict shows, and is merged by hand.
	d.disconnect()
	d.Fill("[name=hours]", "3"+browsers.Enter)
	d.Shows("#status", "1 edit saved")
	d.patch(`{"activities":[` + strings.Replace(firstRow, ":8", ":4", 1) + `]}`)
	d.reconnect()
	d.Shows("#clashes", "activities[0].hours")
	d.Fill("[name=hours]", "7"+browsers.Enter)
	d.settled(`"hours":7`)

	d.Fill("[name=hours]", "26"+browsers.Enter)
	d.Click("#keep-theirs")
	d.Shows("[name=hours]", "7")
	d.settled(`"hours":7`)
}

func keepsWhatItCannotShow(d *desk) {
	d.begin(4)
	const outlook, note = `"outlook":{"on_track":true}`, `"note":"one\r\ntwo"`
	d.disconnect()
	d.Fill("[name=hours]", "5"+browsers.Enter)
	d.Shows("#status", "1 edit saved")
	d.patch(`{` + outlook + `,"activities":[` + strings.Replace(firstRow, `"note":"first"`, note, 1) + `]}`)
	d.reconnect()
	d.Click("#keep-mine")
	d.settled(outlook, `"hours":5,`+note)
	d.Fill("[name=hours]", "6"+browsers.Enter)
	d.settled(outlook, `"hours":6,`+note)
}

func noticesAnEnd(d *desk) {
	for week, end := range map[int]string{5: "erased", 6: "deleted"} {
		if d.begin(week); end == "deleted" {
			d.commit(ledger.Op{Op: ledger.Delete})
		} else {
			d.disconnect()
			d.Fill("[name=hours]", "5"+browsers.Enter)
			d.Shows("#status", "1 edit saved")
			d.Fill("[name=hours]", "6")
			_, err := d.front.Erase(d.t.Context(), d.key, ledger.EraseOptions{})
			testenv.Check(d.t, err)
		}
		d.reconnect()
		d.Shows("#status", "This record was "+end)
		if left := d.Eval(`document.body.textContent + [...document.querySelectorAll("[name]")].map((e) => e.value)`); strings.Contains(left, "first") || d.Has("#save") {
			d.t.Errorf("the page of a report that was %s has %s", end, left)
		}
		d.Click("#again")
		d.Shows("#status", "new, and not saved yet")
		d.fillLast("project", "anew")
		d.fillLast("hours", "1"+browsers.Enter)
		d.settled("Project/anew")
	}
}

func saysWhatIsWrong(d *desk) {
	d.begin(7)
	d.Fill("[name=hours]", "25"+browsers.Enter)
	d.Shows("#status", "needs your choice")
	d.begin(8)
	d.Shows("#status", "did not take your edit of 1 other record")
	for range 4 {
		d.addRow("long")
	}
	d.Shows("#status", "Your typing is not saved")
	hung := make(chan struct{})
	d.hung.Store(&hung)
	d.sync()
	d.Shows("#status", "The server is not answering")
	d.Await(`(scrollTo(0, 0), document.documentElement.scrollWidth <= innerWidth && document.documentElement.scrollHeight > innerHeight &&
		["#status", "#save"].every((selector) => document.querySelector(selector).getBoundingClientRect().bottom <= innerHeight))`)
	d.Screenshot("offline-status")
	d.Click("#save")
	d.Shows("#status", "not answering. 1 edit saved on this device")
	close(hung)
	d.Shows("#status", "Online")
	d.Await(`!document.querySelector("#status").textContent.includes("waiting")`)

	d.Fill("[name=note]", "typed, and left")
	before := d.Warnings()
	d.Click("#others a")
	d.Shows("h1", "2026-W07")
	d.Click("#keep-theirs")
	if d.settled("long"); d.Warnings() != before+1 {
		d.t.Error("typing was lost with no warning")
	}
}

func savesOnce(d *desk) {
	d.Open("http://" + d.address + "/?week=2026-W54")
	d.Shows("#status", "2026-W54 is not a week")
	d.visit(10)
	d.Shows("[name=week_starting], [name=day]", "2026-03-02")
	d.Shows("#status", "not saved yet. Online")
	d.fillLast("project", "menu")
	d.fillLast("hours", "8"+browsers.Enter+browsers.Enter)
	d.Eval(`[1, 2].forEach(() => document.querySelector("#save").click())`)
	if record := d.settled(`"day":"2026-03-02"`, `"week_starting":"2026-03-02"`); record.Rev != 0 {
		d.t.Errorf("it was saved %d times", record.Rev+1)
	}

	// Somebody else's change arrives during the typing. However often Enter is then pressed, it is not overwritten unasked.
	d.Fill("[name=hours]", "1")
	d.patch(`{"activities":[{"day":"2026-03-02","hours":2,"project":"Project/menu"}]}`)
	d.sync()
	d.Shows("#why", "while you were typing")
	d.Await(`document.activeElement.name == "hours"`)
	d.Type(browsers.Enter + browsers.Enter)
	d.Click("#keep-mine")
	if record := d.settled(`"hours":1`); record.Rev != 2 {
		d.t.Errorf("it is at revision %d", record.Rev)
	}
	if d.Warnings() > 1 {
		d.t.Errorf("it warned %d times", d.Warnings())
	}
}

// fillStorage adds random bytes to a database of its own until not even a few fit.
const fillStorage = `(async () => {
	const request = indexedDB.open("ballast");
	request.onupgradeneeded = () => request.result.createObjectStore("bytes", {autoIncrement: true});
	await new Promise((resolve, reject) => (request.onsuccess = resolve, request.onerror = () => reject(request.error)));
	for (let size = 65536, tries = 0; size >= 64 && tries < 1000; tries++) {
		const tx = request.result.transaction("bytes", "readwrite");
		tx.objectStore("bytes").add(crypto.getRandomValues(new Uint8Array(size)));
		if (await new Promise((done) => (tx.oncomplete = tx.onabort = ({type}) => done(type == "complete")))) continue;
		size /= 4;
		await new Promise((done) => (request.result.transaction("bytes", "readwrite").oncomplete = done)); // Firefox's turn to clean up
	}
	request.result.close();
})()`

func TestAFullStorageIsToldAndLosesNothing(t *testing.T) {
	browsers.Each(t, func(t *testing.T, engine browsers.Engine) {
		d := newDesk(t, engine, browsers.Options{StorageBytes: 4 << 20})
		d.begin(1)
		d.Eval("navigator.serviceWorker.ready")
		d.disconnect()
		d.Fill("[name=hours]", "5"+browsers.Enter)
		d.Shows("#status", "1 edit saved")
		d.Eval(fillStorage)

		// It is too large for any room that is left inside the copy's own files.
		var note strings.Builder
		for range 10_000 {
			note.WriteString(rand.Text())
		}
		d.Fill("[name=note]", note.String()+"\nthe end")
		for range 2 {
			d.Eval(`document.querySelector("#status").textContent = ""`)
			d.Eval(`document.querySelector("form").requestSubmit()`)
			d.Shows("#status", "Not saved: this device's storage is full", "1 edit saved")
		}
		d.Shows("[name=note]", "the end")

		d.Eval(`new Promise((resolve) => (indexedDB.deleteDatabase("ballast").onsuccess = resolve))`)
		d.reconnect()
		testenv.Eventually(t, "there is room again", func() bool {
			d.Click("#save")
			return !strings.Contains(d.Eval(`document.querySelector("#status").textContent`), "full")
		})
		d.settled(`"hours":5`, "the end")
	})
}
