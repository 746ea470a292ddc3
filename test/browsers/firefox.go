package browsers

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/daifuku-ledger/daifuku/internal/process/child"
	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

// firefox is driven through WebDriver BiDi, which it speaks by itself.
type firefox struct {
	ctx      context.Context
	conn     *websocket.Conn
	warnings *atomic.Int32
	lastID   int
	// tab is the id of its browsing context, as JSON.
	tab string
}

// answer has the members of every result that is read here.
type answer struct {
	Context          string
	Result           struct{ Value string }
	ExceptionDetails *struct{ Text string }
	Data             []byte
}

// With no names to look up, it reaches only the addresses that a test gives it.
const preferences = `user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("dom.ipc.processPrelaunch.enabled", false);
user_pref("dom.quotaManager.temporaryStorage.fixedLimit", %d);
`

func startFirefox(tb testing.TB, options Options, warnings *atomic.Int32) *firefox {
	tb.Helper()
	path, profile, kilobytes := testenv.Firefox.Need(tb), tb.TempDir(), -1
	if options.StorageBytes > 0 {
		kilobytes = options.StorageBytes >> 10
	}
	address, err := child.FreeAddress("")
	testenv.Check(tb, errors.Join(err, os.WriteFile(filepath.Join(profile, "user.js"), fmt.Appendf(nil, preferences, kilobytes), 0o600)))
	_, port, _ := net.SplitHostPort(address)
	cmd := exec.Command(path, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", port, "about:blank")
	cmd.Env = append(os.Environ(), "HOME="+profile, "MOZ_CRASHREPORTER_DISABLE=1")
	process, err := child.Start(cmd)
	testenv.Check(tb, err)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	tb.Cleanup(func() {
		cancel()
		_ = syscall.Kill(-process.Pid(), syscall.SIGKILL) // its whole process group, so that none goes on writing to the profile
		process.Stop(os.Kill, time.Second)
	})
	f := &firefox{ctx: ctx, warnings: warnings}
	testenv.Check(tb, process.AwaitReady(ctx, func(context.Context) (err error) {
		f.conn, _, err = websocket.Dial(ctx, "ws://"+address+"/session", nil)
		return err
	}))
	tb.Cleanup(func() { _ = f.conn.CloseNow() })
	f.conn.SetReadLimit(-1)
	testenv.Check(tb, f.do("session.new", `"capabilities":{"alwaysMatch":{"acceptInsecureCerts":true,"unhandledPromptBehavior":{"beforeUnload":"accept"}}}`))
	testenv.Check(tb, f.do("session.subscribe", `"events":["browsingContext.userPromptOpened"]`))
	// In the first tab the address bar has the focus, and Enter would press no button.
	created, err := f.call("browsingContext.create", `"type":"tab"`)
	testenv.Check(tb, err)
	f.tab = Quote(created.Context)
	return f
}

// call takes the members of a command's parameters, as for fmt.Sprintf.
func (f *firefox) call(method, members string, args ...any) (answer, error) {
	f.lastID++
	err := f.conn.Write(f.ctx, websocket.MessageText, fmt.Appendf(nil, `{"id":%d,"method":%q,"params":{%s}}`, f.lastID, method, fmt.Sprintf(members, args...)))
	for err == nil {
		var message struct {
			ID                   int
			Type, Error, Message string
			Result               answer
		}
		switch err = wsjson.Read(f.ctx, f.conn, &message); {
		case message.Type == "event":
			f.warnings.Add(1)
		case message.ID == f.lastID && message.Error != "":
			return answer{}, fmt.Errorf("%s: %s: %s", method, message.Error, message.Message)
		case message.ID == f.lastID:
			return message.Result, err
		}
	}
	return answer{}, err
}

func (f *firefox) do(method, members string, args ...any) error {
	_, err := f.call(method, members, args...)
	return err
}

func (f *firefox) open(url string) error {
	return f.do("browsingContext.navigate", `"context":%s,"url":%s,"wait":"complete"`, f.tab, Quote(url))
}

func (f *firefox) eval(expression string) (string, error) {
	got, err := f.call("script.evaluate", `"target":{"context":%s},"expression":%s,"awaitPromise":true`, f.tab, Quote(expression))
	if got.ExceptionDetails != nil {
		err = errors.New(got.ExceptionDetails.Text)
	}
	return got.Result.Value, err
}

// WebDriver gives its keys characters of the private use area.
var webDriverKeys = strings.NewReplacer(Enter, "\ue007", Next, "\ue004")

func (f *firefox) press(keys string) error {
	var actions []string
	for _, key := range webDriverKeys.Replace(keys) {
		actions = append(actions, fmt.Sprintf(`{"type":"keyDown","value":%s},{"type":"keyUp","value":%[1]s}`, Quote(string(key))))
	}
	return f.do("input.performActions", `"context":%s,"actions":[{"type":"key","id":"keys","actions":[%s]}]`, f.tab, strings.Join(actions, ","))
}

func (f *firefox) click(x, y int) error {
	return f.do("input.performActions", `"context":%s,"actions":[{"type":"pointer","id":"mouse","actions":[
		{"type":"pointerMove","x":%d,"y":%d},{"type":"pointerDown","button":0},{"type":"pointerUp","button":0}]}]`, f.tab, x, y)
}

func (f *firefox) resize(width, height int) error {
	return f.do("browsingContext.setViewport", `"context":%s,"viewport":{"width":%d,"height":%d}`, f.tab, width, height)
}

func (*firefox) setDark(bool) error { return errors.ErrUnsupported }

func (f *firefox) setOffline(offline bool) error {
	return f.do("emulation.setNetworkConditions", `"networkConditions":%s`, map[bool]string{false: "null", true: `{"type":"offline"}`}[offline])
}

func (f *firefox) screenshot() ([]byte, error) {
	got, err := f.call("browsingContext.captureScreenshot", `"context":%s,"origin":"document"`, f.tab)
	return got.Data, err
}
