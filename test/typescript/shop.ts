// A client that openapi-typescript has typed from a server's description. It prints what it finds.
import createClient from "openapi-fetch";
import type { paths } from "./daifuku.js";

declare const process: { argv: string[] };
const api = createClient<paths>({ baseUrl: process.argv[2] });

function must<T>(reply: { data?: T; error?: { detail: string } }): T {
  if (reply.data === undefined) throw new Error(reply.error?.detail);
  return reply.data;
}

const order = "/v1/records/Customer/{customer_id}/Order/{order_id}";
const path = { customer_id: "tea/house", order_id: "1" };
must(await api.PUT(order, { params: { path }, body: { status: "open", total: 5, address: { city: "Nara", zip: "630" } } }));
must(await api.POST("/v1/records/Customer/{customer_id}/Order", { params: { path }, body: { status: "open", total: 7 } }));
must(await api.PATCH(order, { params: { path, header: { "If-Match": '"0"' } }, body: { status: "shipped", address: { zip: null } } }));

const got = must(await api.GET(order, { params: { path } }));
const status: "open" | "shipped" = got.doc.status;
console.log(got.key, status, got.doc.address?.city);

const open = must(await api.GET("/v1/find/Order", { params: { query: { where: { status: "open" }, gte: { total: 6 }, sort: "total" } } }));
console.log(open.records.map((record) => record.doc.total));

const held = must(await api.POST("/v1/transactions", {
  body: { ops: [{ op: "check", key: got.key }], then: [{ after: "15m", ops: [{ op: "delete", key: got.key, rev: "*" }] }] },
}));
console.log(held.followups?.state);

// @ts-expect-error: that is no status of an order
const refused = await api.PUT(order, { params: { path: { ...path, order_id: "2" } }, body: { status: "lost", total: 1 } });
console.log(refused.error?.code, refused.error?.violations?.[0].path);
// @ts-expect-error: an order has no such field
console.log(got.doc.colour);
