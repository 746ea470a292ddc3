package httpapi

import (
	"net/http"
	"slices"

	"github.com/daifuku-ledger/daifuku/internal/access"
	"github.com/daifuku-ledger/daifuku/internal/api/httpwire"
)

// target is what follows a route's path.
type target int

const (
	nothing target = iota
	aRecord
	aGroup
	aName
	// These end in a kind.
	aCollection
	aKind
)

// route is a row of the one table behind the router, access and /openapi.json.
type route struct {
	method, path string
	target       target
	// verb ends the path, after the target.
	verb string
	// name is the route's in logs, metrics and traces.
	name string
	// role is the least that a caller needs. A route for access.Anyone is also served under overload.
	role Role
	// everyKey refuses a token that has prefixes.
	everyKey bool
	handle   func(*call) error
	// parameters are the only query parameters accepted.
	parameters []string
	// writes marks the routes that can change records, which run in the writers' room.
	writes bool
	// monitors marks the routes that tell how the process is. They are served under overload.
	monitors bool

	id, summary string
	headers     []string
	// body and reply name schemas in components.json.
	body, reply string
	statuses    []int
	// replyType is set for a reply that is not one document in JSON or XML.
	replyType string
	// streams marks a route that can also send events.
	streams bool
}

var routes []route

// repliesWithDocs are those whose routes take ?numbers=.
var repliesWithDocs = []string{"Record", "Records", "Page", "Gotten", "Tree", "Result", "BatchResults", "Changes", "Feed"}

// The table is filled in init because one of its handlers reads it.
func init() {
	const records = "/v1/records/"
	write := []string{httpwire.IdempotencyKey, httpwire.Actor, httpwire.Reason, httpwire.CorrelationID}
	change := append([]string{ifMatch, ifNoneMatch}, write...)
	wait := []string{"wait"}
	routes = []route{
		{
			method: http.MethodGet, path: records, target: aRecord, role: Read, handle: (*call).get, parameters: []string{"rev", "at", "max_age", "tentative"},
			id: "get", summary: "Read the live record, or an earlier revision",
			headers: []string{ifMatch, ifNoneMatch}, reply: "Record", statuses: []int{200, 304},
		},
		{
			method: http.MethodGet, path: records, target: aCollection, role: Read, handle: (*call).list,
			parameters: []string{"limit", "after", "from_seq", "order", "at", "fields"},
			id:         "list", summary: "Read a page of a collection", reply: "Page", statuses: []int{200},
		},
		{
			method: http.MethodPut, path: records, target: aRecord, role: Write, handle: (*call).put, writes: true, parameters: []string{"force", "wait"},
			id: "put", summary: "Add a record or, with If-Match, update it",
			headers: change, body: "Doc", reply: "Record", statuses: []int{200, 201, 202},
		},
		{
			method: http.MethodPost, path: records, target: aCollection, role: Write, handle: (*call).add, writes: true, parameters: wait,
			id: "add", summary: "Add a record under a generated id",
			headers: write, body: "Doc", reply: "Record", statuses: []int{201, 202},
		},
		{
			method: http.MethodPatch, path: records, target: aRecord, role: Write, handle: (*call).patch, writes: true, parameters: wait,
			id: "patch", summary: "Change some fields, by JSON Merge Patch",
			headers: change, body: "Doc", reply: "Record", statuses: []int{200, 202},
		},
		{
			method: http.MethodDelete, path: records, target: aRecord, role: Write, handle: (*call).delete, writes: true, parameters: wait,
			id: "delete", summary: "End the live revision", headers: change, reply: "Record", statuses: []int{200, 202},
		},
		{
			method: http.MethodPost, path: "/v1/get", role: Read, handle: (*call).getMany,
			id: "getMany", summary: "Read the live records of several keys", body: "Keys", reply: "Gotten", statuses: []int{200},
		},
		{
			method: http.MethodGet, path: "/v1/tree/", target: aRecord, role: Read, handle: (*call).tree, parameters: []string{"at", "fields"},
			id: "tree", summary: "Read a record and all beneath it, as one snapshot", reply: "Tree", statuses: []int{200},
		},
		{
			method: http.MethodDelete, path: "/v1/tree/", target: aRecord, role: Write, handle: (*call).deleteTree, writes: true, parameters: wait,
			id: "deleteTree", summary: "Delete a key and all beneath it; a repeat carries on", headers: write[1:], reply: "TreeChange", statuses: []int{200, 202},
		},
		{
			method: http.MethodPost, path: "/v1/undo-tree/", target: aRecord, role: Write, handle: (*call).undoTree, writes: true, parameters: wait,
			id: "undoTree", summary: "Bring back what the latest delete of this tree deleted", headers: write[1:], reply: "TreeChange", statuses: []int{200, 202},
		},
		{
			method: http.MethodGet, path: "/v1/history/", target: aRecord, role: Read, handle: (*call).history, parameters: []string{"limit", "after"},
			id: "history", summary: "Read a key's revisions, oldest first", reply: "Records", statuses: []int{200},
		},
		{
			method: http.MethodGet, path: "/v1/changes/", target: aGroup, role: Read, handle: (*call).changes, parameters: []string{"since", "limit", "state", "at", "after"},
			id: "changes", summary: "Read a group's commits after one, with their documents, or its state at one", reply: "Changes", statuses: []int{200},
		},
		{
			method: http.MethodPost, path: "/v1/undo/", target: aRecord, role: Write, handle: (*call).undo, writes: true, parameters: wait,
			id: "undo", summary: "Take back the last change, or bring back an earlier revision",
			headers: change, body: "Undo", reply: "Record", statuses: []int{200, 202},
		},
		{
			// A reader may check. The handler holds each operation to the role that it needs.
			method: http.MethodPost, path: "/v1/transactions", role: Read, handle: (*call).transact, writes: true, parameters: wait,
			id: "transact", summary: "Run operations on one entity group, all or nothing",
			headers: write, body: "Transaction", reply: "Result", statuses: []int{200, 202},
		},
		{
			method: http.MethodPost, path: "/v1/batch", role: Read, handle: (*call).commitBatch, writes: true, parameters: wait,
			id: "batch", summary: "Run up to 1,000 independent transactions, each with its own result or problem",
			headers: write[1:], body: "Batch", reply: "BatchResults", statuses: []int{200, 202},
		},
		{
			method: http.MethodGet, path: "/v1/find/", target: aKind, role: Read, handle: (*call).find,
			parameters: []string{"where", "gt", "gte", "lt", "lte", "prefix", "sort", "strong", "under", "limit", "after", "fields"},
			id:         "find", summary: "Search a kind's live records by field, in order", reply: "Records", statuses: []int{200},
		},
		{
			method: http.MethodGet, path: "/v1/feed", role: Read, handle: (*call).feed, parameters: []string{"after", "limit", "under", "kind", "of_kind", accessToken},
			id: "feed", summary: "Read every group's commits in the warehouse's order; with Accept: text/event-stream, an event a commit",
			headers: []string{lastEventID}, reply: "Feed", streams: true, statuses: []int{200},
		},
		{
			method: http.MethodGet, path: "/v1/timers", role: Read, handle: (*call).listTimers, parameters: []string{"under", "limit", "after"},
			id: "listTimers", summary: "Read the timers that wait, soonest first", reply: "Timers", statuses: []int{200},
		},
		{
			method: http.MethodDelete, path: "/v1/timers/", target: aGroup, role: Write, handle: (*call).cancelTimer, writes: true, parameters: []string{"commit"},
			id: "cancelTimer", summary: "Cancel the next timer of the chain that a commit began", headers: write[1:3], reply: "FollowUps", statuses: []int{200},
		},
		{
			method: http.MethodPost, path: "/v1/erase/", target: aRecord, role: Admin, handle: (*call).erase, writes: true, parameters: []string{"subtree", "personal"},
			id: "erase", summary: "Remove every document that a key has had, or just its personal fields, for good", headers: write[1:], reply: "Erased", statuses: []int{200, 202},
		},
		{
			method: http.MethodPost, path: "/v1/holds/", target: aRecord, role: Admin, handle: (*call).placeHold, writes: true,
			id: "hold", summary: "Put a key and all beneath it under legal hold, which refuses erasures", headers: write[1:], reply: "Hold", statuses: []int{200},
		},
		{
			method: http.MethodDelete, path: "/v1/holds/", target: aRecord, role: Admin, handle: (*call).releaseHold, writes: true,
			id: "releaseHold", summary: "End a key's legal hold", headers: write[1:], reply: "Hold", statuses: []int{200},
		},
		{
			method: http.MethodPost, path: "/v1/tasks", role: Read, handle: (*call).startTask,
			id: "startTask", summary: "Split a collection into ranges, or join the task of that name", body: "TaskSpec", reply: "Task", statuses: []int{200},
		},
		{
			method: http.MethodPost, path: "/v1/tasks/report", role: Read, handle: (*call).reportTask,
			id: "reportTask", summary: "Renew, finish or release a range, and claim the next", body: "TaskReport", reply: "TaskTurn", statuses: []int{200},
		},
		{
			method: http.MethodGet, path: "/v1/tasks", role: Read, handle: (*call).listTasks,
			id: "listTasks", summary: "Read the caller's latest tasks", reply: "Tasks", statuses: []int{200},
		},
		{
			method: http.MethodGet, path: "/v1/export", role: Read, handle: (*call).export, parameters: []string{"under", "kind", "of_kind", "at", "after"},
			id: "export", summary: "Read every live record, page by page", reply: "Records", statuses: []int{200},
		},
		{
			method: http.MethodGet, path: "/v1/schema", role: Read, handle: (*call).schema,
			id: "schema", summary: "Read the schema that this server enforces", reply: "Schema", statuses: []int{200},
		},
		{
			method: http.MethodPut, path: "/v1/schema", role: Admin, everyKey: true, handle: (*call).applySchema, writes: true,
			id: "applySchema", summary: "Give the ledger its next schema", headers: write[1:3], body: "Schema", reply: "SchemaVersion", statuses: []int{200},
		},
		{
			method: http.MethodPost, path: "/v1/schema/try", role: Admin, everyKey: true, handle: (*call).trySchema,
			id: "trySchema", summary: "Count the live records that a schema would refuse", body: "Schema", reply: "SchemaTrial", statuses: []int{200},
		},
		{
			method: http.MethodGet, path: "/v1/status", role: Read, handle: (*call).status,
			id: "status", summary: "See how far the warehouse is behind", reply: "Status", statuses: []int{200},
		},
		{
			method: http.MethodPost, path: "/v1/verify", role: Admin, everyKey: true, handle: (*call).verify, parameters: []string{"repair"},
			id: "verify", summary: "Compare the front with the warehouse, and check every chain; an event a line",
			reply: "VerifyEvent", replyType: httpwire.JSONLines, statuses: []int{200},
		},
		{
			method: http.MethodPost, path: "/v1/trim", role: Admin, everyKey: true, handle: (*call).trim,
			id: "trim", summary: "Remove old history from the front; with Accept: application/jsonl, progress an event a line",
			headers: write[1:2], body: "Trim", reply: "Trimmed", statuses: []int{200},
		},
		{
			method: http.MethodPost, path: "/v1/backups", role: Admin, everyKey: true, handle: (*call).recordBackup,
			id: "recordBackup", summary: "Record a backup of the warehouse, up to which a trim may go",
			headers: write[1:2], body: "Backup", reply: "Backup", statuses: []int{200},
		},
		{
			method: http.MethodGet, path: "/metrics", role: Read, handle: (*call).metrics, monitors: true,
			id: "metrics", summary: "Metrics for Prometheus", reply: "Text", replyType: "text/plain", statuses: []int{200},
		},
		{
			method: http.MethodGet, path: "/health", role: access.Anyone, handle: (*call).health, monitors: true,
			id: "health", summary: "The process is up", reply: "Health", statuses: []int{200},
		},
		{
			method: http.MethodGet, path: "/ready", role: access.Anyone, handle: (*call).ready, monitors: true,
			id: "ready", summary: "The store answers and takes writes; the warehouse need not", reply: "Health", statuses: []int{200},
		},
		{
			method: http.MethodGet, path: "/openapi.json", role: access.Anyone, handle: (*call).openAPI,
			id: "describe", summary: "This description", reply: "Doc", statuses: []int{200},
		},
	}
	routes = append(routes, subscriptionRoutes()...)
	for i, r := range routes {
		if slices.Contains(repliesWithDocs, r.reply) {
			routes[i].parameters = append(slices.Clip(r.parameters), "numbers")
		}
		routes[i].name = r.method + " " + r.path + [...]string{aRecord: "{key}", aGroup: "{group}", aName: "{name}", aCollection: "{collection}", aKind: "{kind}"}[r.target] + r.verb
	}
}
