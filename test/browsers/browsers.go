// Package browsers drives Chromium or Firefox for a test.
package browsers

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

// Engine names a browser.
type Engine string

// The browsers.
const (
	Chromium Engine = "chromium"
	Firefox  Engine = "firefox"
)

// Keys for [Tab.Type] that are no text.
const (
	Enter = "\r"
	Next  = "\t"
)

// Options are for a new browser.
type Options struct {
	// StorageBytes, if set, is all that pages may store.
	StorageBytes int
}

// driver is one browser's protocol.
type driver interface {
	open(url string) error
	// eval takes an expression that promises a text.
	eval(expression string) (string, error)
	press(keys string) error
	click(x, y int) error
	resize(width, height int) error
	setDark(dark bool) error
	setOffline(offline bool) error
	screenshot() ([]byte, error)
}

// Tab is the one tab of a browser with a new profile.
type Tab struct {
	Engine Engine
	tb     testing.TB
	driver driver
	// warnings counts the times that a page has asked whether to leave it. The answer is always yes.
	warnings atomic.Int32
}

// Start starts a browser that ends with the test. It can reach nothing but loopback, and takes any certificate.
func Start(tb testing.TB, engine Engine, options Options) *Tab {
	tb.Helper()
	t := &Tab{Engine: engine, tb: tb}
	if engine == Firefox {
		t.driver = startFirefox(tb, options, &t.warnings)
	} else {
		t.driver = startChromium(tb, options, &t.warnings)
	}
	return t
}

// Each runs a test in each browser.
func Each(t *testing.T, test func(*testing.T, Engine)) {
	t.Parallel()
	for _, engine := range []Engine{Chromium, Firefox} {
		t.Run(string(engine), func(t *testing.T) { test(t, engine) })
	}
}

func (t *Tab) must(err error) {
	t.tb.Helper()
	testenv.Check(t.tb, err)
}

// Open loads a page.
func (t *Tab) Open(url string) { t.tb.Helper(); t.must(t.driver.open(url)) }

// Type presses keys.
func (t *Tab) Type(keys string) { t.tb.Helper(); t.must(t.driver.press(keys)) }

// Resize sets the size of the page's window.
func (t *Tab) Resize(width, height int) { t.tb.Helper(); t.must(t.driver.resize(width, height)) }

// SetDark chooses the colours that the user prefers. Firefox cannot.
func (t *Tab) SetDark(dark bool) { t.tb.Helper(); t.must(t.driver.setDark(dark)) }

// SetOffline switches the browser's network off or on.
func (t *Tab) SetOffline(offline bool) { t.tb.Helper(); t.must(t.driver.setOffline(offline)) }

// Warnings counts the times that a page has asked before it was left.
func (t *Tab) Warnings() int { return int(t.warnings.Load()) }

// Eval returns the text that an expression gives, or promises.
func (t *Tab) Eval(expression string) string {
	t.tb.Helper()
	text, err := t.driver.eval("Promise.resolve(" + expression + ").then(String)")
	t.must(err)
	return text
}

// Await waits until an expression is true, in this page or in one that it leads to.
func (t *Tab) Await(expression string) {
	t.tb.Helper()
	held := false
	defer func() {
		if !held {
			text, _ := t.driver.eval("location + ' shows: ' + document.body.innerText")
			t.tb.Logf("%.3000s", text)
		}
	}()
	testenv.Eventually(t.tb, expression, func() bool {
		// It fails while one page gives way to the next.
		holds, _ := t.driver.eval("Promise.resolve(" + expression + ").then(Boolean).then(String)")
		held = holds == "true"
		return held
	})
}

// Quote spells a text for a script.
func Quote(text string) string {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return string(quoted)
}

func element(selector string) string { return "document.querySelector(" + Quote(selector) + ")" }

// Shows waits until the visible elements that match have each text, in their values or their content.
func (t *Tab) Shows(selector string, texts ...string) {
	t.tb.Helper()
	for _, text := range texts {
		t.Await(fmt.Sprintf(`document.readyState == "complete" && [...document.querySelectorAll(%s)].some((e) => e.checkVisibility() &&
			(e.matches("input, textarea, select") ? e.value : e.textContent).includes(%s))`, Quote(selector), Quote(text)))
	}
}

// Has reports whether an element that matches is visible now.
func (t *Tab) Has(selector string) bool {
	t.tb.Helper()
	return t.Eval(element(selector)+"?.checkVisibility()") == "true"
}

// Click waits for an element, and clicks its middle with the mouse.
func (t *Tab) Click(selector string) {
	t.tb.Helper()
	t.Await(`document.readyState == "complete" && ` + element(selector) + ".checkVisibility()")
	var x, y int
	// After typing, Firefox scrolls to the caret in its next frame, and it aims a click by the last frame that it drew.
	_, err := fmt.Sscan(t.Eval(`(async (find) => {
		const drawn = () => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
		await drawn();
		find().scrollIntoView({block: "center", inline: "center"});
		await drawn();
		const [box] = find().getClientRects();
		return [box.x + box.width / 2, box.y + box.height / 2].map(Math.round).join(" ");
	})(() => `+element(selector)+`)`), &x, &y)
	t.must(errors.Join(err, t.driver.click(x, y)))
}

// Fill types a text in place of a field's. In a date or a select, where typing depends on the locale, it sets the value.
func (t *Tab) Fill(selector, text string) {
	t.tb.Helper()
	t.Await(`document.readyState == "complete" && ` + element(selector))
	if text == "" || strings.Contains(text, "\n") || t.Eval(element(selector)+`.matches("select, [type=date]")`) == "true" {
		t.Eval(`((e) => (e.value = ` + Quote(text) + `, e.dispatchEvent(new Event("input", {bubbles: true}))))(` + element(selector) + `)`)
		return
	}
	t.Eval(`((e) => (e.focus(), e.select()))(` + element(selector) + `)`)
	t.Type(text)
}

// Screenshot saves the page in the directory that SCREENSHOTS names, if it names one.
func (t *Tab) Screenshot(name string) {
	t.tb.Helper()
	if dir := os.Getenv("SCREENSHOTS"); dir != "" {
		image, err := t.driver.screenshot()
		t.must(errors.Join(err, os.WriteFile(filepath.Join(dir, name+"-"+string(t.Engine)+".png"), image, 0o600)))
	}
}
