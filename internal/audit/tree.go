package audit

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/daifuku-ledger/daifuku/ledger"
)

// tree is the Merkle tree of RFC 6962 over a checkpoint's heads. It keeps a few hashes for each level, however many heads it has.
type tree struct {
	size int64
	// edge has the last whole subtree of each level.
	edge []subtree
	// proves is the group whose head is to be proved. Once that has come, beside has the subtrees next to its way up.
	proves ledger.Key
	proved *Head
	place  int64
	beside []subtree
}

// subtree has tlog's number for it.
type subtree struct {
	index int64
	hash  tlog.Hash
}

// ReadHashes implements [tlog.HashReader].
func (t *tree) ReadHashes(indexes []int64) (hashes []tlog.Hash, _ error) {
	for _, index := range indexes {
		is := func(s subtree) bool { return s.index == index }
		if i := slices.IndexFunc(t.edge, is); i >= 0 {
			hashes = append(hashes, t.edge[i].hash)
		} else if i := slices.IndexFunc(t.beside, is); i >= 0 {
			hashes = append(hashes, t.beside[i].hash)
		} else {
			return nil, fmt.Errorf("the tree has not kept its hash %d", index)
		}
	}
	return hashes, nil
}

func (t *tree) add(head Head) error {
	if head.Group == t.proves && t.proved == nil {
		t.proved, t.place, t.beside = new(head), t.size, slices.Clone(t.edge)
	}
	hashes, err := tlog.StoredHashes(t.size, head.encoded(), t)
	for level, hash := range hashes {
		made := subtree{tlog.StoredHashIndex(level, t.size>>level), hash}
		if level == len(t.edge) {
			t.edge = append(t.edge, made)
		}
		if t.edge[level] = made; t.proved != nil && t.size>>level == (t.place>>level)^1 {
			t.beside = append(t.beside, made)
		}
	}
	t.size++
	return err
}

func (t *tree) root() (ledger.Hash, error) {
	if t.size == 0 {
		return sha256.Sum256(nil), nil
	}
	root, err := tlog.TreeHash(t.size, t)
	return ledger.Hash(root), err
}
