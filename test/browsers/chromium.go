package browsers

import (
	"context"
	"errors"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/chromedp"

	"github.com/daifuku-ledger/daifuku/internal/testenv"
)

// patience only keeps a broken test from hanging.
const patience = 10 * time.Minute

// chromium is driven through the DevTools protocol.
type chromium struct {
	ctx     context.Context
	options Options
}

func startChromium(tb testing.TB, options Options, warnings *atomic.Int32) chromium {
	tb.Helper()
	path := testenv.Chromium.Need(tb)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	ctx, stop := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.StartTimeout(2*time.Minute), chromedp.DisableGPU, chromedp.IgnoreCertErrors, chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	ctx, closeTab := chromedp.NewContext(ctx)
	tb.Cleanup(func() { closeTab(); stop(); cancel() })
	testenv.Check(tb, chromedp.Do(ctx))
	testenv.Check(tb, chromedp.Listen(ctx, func(event any) {
		if _, opens := event.(*page.EventJavascriptDialogOpening); opens {
			warnings.Add(1)
			go func() {
				_, _ = chromedp.Call(ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
			}() // else the test hangs, and says so
		}
	}))
	return chromium{ctx, options}
}

func (c chromium) open(address string) error {
	if u, err := url.Parse(address); err == nil && c.options.StorageBytes > 0 {
		quota := storage.OverrideQuotaForOriginParams{Origin: u.Scheme + "://" + u.Host, QuotaSize: new(float64(c.options.StorageBytes))}
		if _, err := chromedp.Call(c.ctx, storage.OverrideQuotaForOrigin, quota); err != nil {
			return err
		}
	}
	return chromedp.Do(c.ctx, chromedp.Navigate(address))
}

func (c chromium) eval(expression string) (string, error) {
	return chromedp.Run(c.ctx, chromedp.Evaluate[string](expression, chromedp.EvalAwaitPromise))
}

func (c chromium) press(keys string) error { return chromedp.Do(c.ctx, chromedp.KeyEvent(keys)) }

func (c chromium) click(x, y int) error {
	return chromedp.Do(c.ctx, chromedp.MouseClickXY(float64(x), float64(y)))
}

func (c chromium) resize(width, height int) error {
	return chromedp.Do(c.ctx, chromedp.EmulateViewport(int64(width), int64(height)))
}

func (c chromium) setDark(dark bool) error {
	_, err := chromedp.Call(c.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: map[bool]string{false: "light", true: "dark"}[dark]}},
	})
	return err
}

func (c chromium) setOffline(offline bool) error {
	// Older versions of Chromium need offline beside the rule, and newer ones within it.
	type params struct {
		Offline bool                  `json:"offline"`
		Rules   []*network.Conditions `json:"matchedNetworkConditions"`
	}
	_, ruleErr := chromedp.Call(c.ctx, cdp.Command[params, network.EmulateNetworkConditionsByRuleResult]{Method: network.CommandEmulateNetworkConditionsByRule},
		params{offline, []*network.Conditions{{Offline: offline, DownloadThroughput: -1, UploadThroughput: -1}}})
	_, stateErr := chromedp.Call(c.ctx, network.OverrideNetworkState, network.OverrideNetworkStateParams{
		Offline: offline, DownloadThroughput: -1, UploadThroughput: -1,
	})
	return errors.Join(ruleErr, stateErr)
}

func (c chromium) screenshot() ([]byte, error) {
	return chromedp.Run(c.ctx, chromedp.FullScreenshot(100))
}
