package console

import (
	"mime/multipart"
	"net/http"

	"github.com/daifuku-ledger/daifuku/internal/access"
	"github.com/daifuku-ledger/daifuku/ledger"
)

const (
	// maxFormBytes has room for the longest reason and key, percent-encoded.
	maxFormBytes = 64 << 10
	// maxEditBytes has room for the largest document too.
	maxEditBytes = 8 << 20
	saveRoute    = "POST /console/edit"
)

// route is a row of the table of pages.
type route struct {
	pattern string
	// role is the least that a visitor needs. The page checks that they reach the keys that it shows.
	role access.Role
	page func(*visit) error
}

// A write is not budgeted, so that it waits for no reader.
var routes = []route{
	{"GET /{$}", access.Read, budgeted((*visit).overview)},
	{"GET /console/charts", access.Read, budgeted((*visit).charts)},
	{"GET /console/search", access.Read, budgeted((*visit).search)},
	{"GET /console/browse", access.Read, budgeted((*visit).browse)},
	{"GET /console/export", access.Read, (*visit).downloadTable},
	{"GET /console/json", access.Read, budgeted((*visit).document)},
	{"GET /console/edit", access.Write, budgeted((*visit).openForm)},
	{saveRoute, access.Write, (*visit).submitForm},
	{"GET /console/delete", access.Write, budgeted((*visit).confirmDelete)},
	{"POST /console/delete", access.Write, (*visit).delete},
	{"GET /console/undo", access.Write, budgeted((*visit).confirmUndo)},
	{"POST /console/undo", access.Write, (*visit).undo},
	{"GET /console/audit", access.Read, budgeted((*visit).audit)},
	{"GET /console/download", access.Read, (*visit).downloadAudit},
	{"GET /console/jobs", access.Read, budgeted((*visit).jobs)},
	{"GET /console/jobs/{id}", access.Read, budgeted((*visit).job)},
	{"POST /console/jobs/{id}/approve", access.Admin, (*visit).approveJob},
	{"POST /console/jobs/{id}/reject", access.Admin, (*visit).rejectJob},
	{"POST /console/jobs/{id}/undo", access.Write, (*visit).undoJob},
	{"GET /console/background", access.Read, budgeted((*visit).background)},
	{"GET /console/chains/{id}", access.Read, budgeted((*visit).chain)},
	{"POST /console/chains/{id}/retry", access.Write, (*visit).retryChain},
	{"GET /console/schema", access.Read, budgeted((*visit).schema)},
	{"POST /console/sign-in", access.Anyone, (*visit).signIn},
	{"GET /console/issuer", access.Anyone, (*visit).goToIssuer},
	{"GET " + callbackPath, access.Anyone, (*visit).returnFromIssuer},
	{"POST /console/sign-out", access.Anyone, (*visit).signOut},
	{"/", access.Read, func(*visit) error { return ledger.ErrNotFound.Errorf("there is no page at this address") }},
}

func (r route) serve(v *visit) (err error) {
	if r.role != access.Anyone {
		if v.who, err = v.gate.Visitor(v.r); err != nil {
			return v.askToSignIn(v.returnAddress(), err)
		}
	}
	if refusal := v.who.Lacks(r.role); refusal != nil {
		return refusal
	}
	limit := int64(maxFormBytes)
	if r.pattern == saveRoute {
		limit = maxEditBytes
	}
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, limit)
	if err := v.r.ParseForm(); err != nil {
		return ledger.ErrInvalid.Errorf("the address or the form cannot be read: %v", err)
	}
	// Without this, FormValue would go on to read a multipart body.
	v.r.MultipartForm = new(multipart.Form)
	v.liftVeilIfAsked()
	return r.page(v)
}
