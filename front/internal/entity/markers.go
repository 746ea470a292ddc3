package entity

import (
	"crypto/sha256"
	"encoding/binary"
	"strconv"
	"strings"
	"time"

	"github.com/daifuku-ledger/daifuku/front/internal/store"
	"github.com/daifuku-ledger/daifuku/internal/core/wire"
	"github.com/daifuku-ledger/daifuku/internal/exchange"
	"github.com/daifuku-ledger/daifuku/ledger"
)

// Datastore is slow to read past entities that were lately deleted. So markers go into trays, and the replicators move the writers
// on to a new generation of trays once they have emptied the last often enough. A query then begins beyond nearly all deletions.
// A new tray is one run of keys, which takes only so many writes a second, so a busy ledger's generation has several, in lanes.

// Generation is one set of trays. The zero Generation is the one tray with which a ledger begins.
type Generation struct {
	No    int64 `json:"no"`
	Lanes int   `json:"lanes"`
	// From is the time of the first commits whose markers it takes.
	From time.Time `json:"from"`
}

// A Tray starts the names of its markers.
type Tray string

// FirstTray is that of the zero Generation. It also takes the markers of a refill.
const FirstTray Tray = ""

// Later trays are named "tLANE.GENERATION/", and so follow all of the first.
const trayMark, trayLength = "t", len("t00.00000000/")

// TrayOf returns the tray of a generation that takes a shard.
func (g Generation) TrayOf(shard, shards int) Tray {
	if g.No == 0 {
		return FirstTray
	}
	return Tray(trayMark + number(int64(shard * g.Lanes / shards))[14:] + "." + number(g.No)[8:] + "/")
}

// TrayIn returns the tray that a marker's name starts with.
func TrayIn(name string) Tray {
	if len(name) < trayLength || !strings.HasPrefix(name, trayMark) || name[trayLength-1] != '/' {
		return FirstTray
	}
	return Tray(name[:trayLength])
}

// LaterTrays precedes every tray but the first.
const LaterTrays = trayMark

// Range is the tray's markers of the shards with from <= shard < to. The outer ones take in any name that has no shard.
func (t Tray) Range(from, to, shards int) exchange.MarkerRange {
	r := exchange.MarkerRange{After: string(t), Before: LaterTrays}
	if from > 0 {
		r.After += shardName(from)
	}
	if to < shards {
		r.Before = string(t) + shardName(to)
	} else if t != FirstTray {
		r.Before = PrefixEnd(string(t))
	}
	return r
}

func shardName(shard int) string { return number(int64(shard))[12:] }

// ShardOf spreads groups over the key space.
func ShardOf(group ledger.Key, shards int) int {
	sum := sha256.Sum256([]byte(group))
	return int(binary.BigEndian.Uint16(sum[:])) % shards
}

// MarkersOf is the range of a group's markers in the tray, from that of a commit on.
func (t Tray) MarkersOf(from exchange.CommitRef, shards int) exchange.MarkerRange {
	prefix := string(t) + shardName(ShardOf(from.Group, shards)) + "/" + string(from.Group) + "/"
	return exchange.MarkerRange{After: prefix + number(max(from.No-1, 0)) + "~", Before: PrefixEnd(prefix)}
}

// MarkerName holds all that the marker says, since Datastore lists names for nothing.
func MarkerName(m exchange.Marker, g Generation, shards int) string {
	w := make(wire.Writer, 0, 64)
	w.Int(m.First)
	w.Bytes(m.Hash[:])
	w.Time(m.Time)
	w.Int(m.Schema)
	shard := ShardOf(m.Group, shards)
	return string(g.TrayOf(shard, shards)) + shardName(shard) + "/" + string(m.Group) + "/" + number(m.Last) + "=" + wire.Cursor(w)
}

// MarkerKey is that of a marker's entity, which has no value.
func MarkerKey(m exchange.Marker) store.Key { return store.Key{Kind: Outbox, Name: m.Name} }

// splitMarkerName passes over a refill's suffix. For a name that is no marker's, the group is that name.
func splitMarkerName(name string) (group ledger.Key, last int64, rest string) {
	_, path, _ := strings.Cut(name[len(TrayIn(name)):], "/")
	if i := strings.LastIndexByte(path, '/'); i > 0 {
		end, _, _ := strings.Cut(path[i+1:], ".")
		digits, rest, _ := strings.Cut(end, "=")
		if last, err := strconv.ParseInt(digits, 16, 64); err == nil {
			return ledger.Key(path[:i]), last, rest
		}
	}
	return ledger.Key(name), 0, ""
}

// NeedsValue reports whether a marker is of format 1, where the name has only its group and its last commit.
func NeedsValue(marker *store.Entity) bool {
	_, _, rest := splitMarkerName(marker.Key.Name)
	return rest == ""
}

// DecodeMarker calls a marker unreadable if it is malformed, or does not agree with its name.
func DecodeMarker(e *store.Entity) exchange.Marker {
	group, last, rest := splitMarkerName(e.Key.Name)
	m := exchange.Marker{Name: e.Key.Name, Group: group, Last: last}
	fields, _ := wire.ReadCursor(rest) // what is cut short is malformed
	r := wire.NewReader(fields)
	if rest == "" {
		r = wire.NewReader(e.Value)
		m.Group, m.First, m.Last = ledger.Key(r.Text()), r.Int(), r.Int()
	} else {
		m.First = r.Int()
	}
	r.Fill(m.Hash[:])
	if m.Time = r.Time(); r.More() {
		m.Schema = r.Int()
	}
	if r.Err() != nil || m.Group != group || m.Last != last || m.First < 1 || m.First > last {
		return exchange.Marker{Name: e.Key.Name, Group: group, Last: last, Unreadable: true}
	}
	return m
}
