package digest

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/daifuku-ledger/daifuku/internal/core/canon"
)

// It follows docs/format.md step by step.
func TestTheDigestIsAsDocumented(t *testing.T) {
	sum := func(parts ...string) string {
		h := sha256.Sum256([]byte(strings.Join(parts, "")))
		return string(h[:])
	}
	first := func(s string) string { return sum(s, "\x00\x00\x00\x00")[:16] }
	second := func(s string) string { return sum(s, "\x00\x00\x00\x00")[16:] }
	seed := salt{1, 2, 3}
	root := sum(string(seed[:]))[:16]
	list := second(root)
	want := "dfk2" + sum("{",
		`"a"`, sum("\x00", first(root), "[1,2]"),
		`"b"`, sum("[", sum("{", `"c"`, sum("\x00", first(first(list)), `"x"`)), sum("\x00", second(list), "{}")),
		`"d"`, sum("\x00", sum(root, "\x00\x00\x00\x01")[:16], "null"),
	)[:28]
	if got := Of(seed, []byte(`{"a":[1,2],"b":[{"c":"x"},{}],"d":null}`)); string(got[:]) != want {
		t.Errorf("got %x, want %x", got, want)
	}
}

func TestFieldsGoAndTheRestIsProved(t *testing.T) {
	const doc = `{"a.b":1,"address":{"city":"Nara","street":"s"},"contacts":[{"n":1,"phone":"p"},7,{"phone":["q"]}],"email":"e","total":1.10}`
	seed := salt{9}
	sum := Of(seed, []byte(doc))
	left, salts := Redact([]byte(doc), Salts(seed), []string{"email", "address.street", "contacts.phone", `"a.b"`, "total.x", "absent"})
	if want := `{"address":{"city":"Nara"},"contacts":[{"n":1},7,{}],"total":1.10}`; string(left) != want || !Matches(sum, salts, left) {
		t.Fatalf("got %s with %s", left, salts)
	}
	if gone := Gone(salts); !slices.Equal(gone, []string{`"a.b"`, "address.street", "contacts.phone", "email"}) {
		t.Errorf("gone are %q", gone)
	}
	for _, secret := range [][]byte{Salts(seed), spellSalt((&saltSource{outer: outermost(seed)}).next())} {
		if bytes.Contains(salts, secret) {
			t.Errorf("%s would confirm a guess", secret)
		}
	}
	for name, forged := range map[string][2]string{
		"another amount":        {strings.Replace(string(left), "1.10", "1.1", 1), string(salts)},
		"a field less":          {strings.Replace(string(left), `,"total":1.10`, "", 1), string(salts)},
		"a field more":          {strings.Replace(string(left), `1.10`, `1.10,"z":1`, 1), string(salts)},
		"a value for a hash":    {strings.Replace(string(left), `"total"`, `"email":"x","total"`, 1), string(salts)},
		"another erased name":   {string(left), strings.Replace(string(salts), `"email"`, `"fax"`, 1)},
		"an item less":          {strings.Replace(string(left), `,7`, "", 1), string(salts)},
		"a claim of format 1":   {string(left), Unproved},
		"a hash for everything": {"", string(spellHash(hashOf(nil, outermost(seed), []byte(doc))))},
	} {
		if Matches(sum, []byte(forged[1]), []byte(forged[0])) {
			t.Errorf("%s passes", name)
		}
	}
}

func TestNoChangeOfAByteKeepsTheDigest(t *testing.T) {
	const doc = `{"a":[{"b":1},2],"c":{"d":[3,4]},"e":"f"}`
	sum := Of(salt{}, []byte(doc))
	for i := range len(doc) {
		for _, with := range []string{"", "{", "}", "[", "]", ",", ":", `"`, " ", doc[i:i+1] + ","} {
			for _, damaged := range []string{doc[:i] + with + doc[i+1:], doc[:i] + with} {
				if damaged != doc && (Of(salt{}, []byte(damaged)) == sum || Matches(sum, Salts(salt{}), []byte(damaged))) {
					t.Errorf("%s passes", damaged)
				}
			}
		}
	}
}

func randomValue(rng *rand.Rand, depth int) []byte {
	switch n := rng.IntN(4); {
	case depth == 0 || depth < 4 && rng.IntN(3) == 0:
		object := canon.Object{}
		for range n + 1 - min(depth, 1) {
			object[[]string{"a", "b", "", `"}`}[rng.IntN(4)]] = randomValue(rng, depth+1)
		}
		return object.Bytes()
	case depth < 4 && rng.IntN(3) == 0:
		var items [][]byte
		for range n {
			items = append(items, randomValue(rng, depth+1))
		}
		return canon.Array(items)
	default:
		return []byte([]string{"null", "1.50", `"{,\""`, "true"}[n])
	}
}

func TestTwoErasuresLeaveWhatOneOfBothWould(t *testing.T) {
	rng, erased := rand.New(rand.NewPCG(1, 2)), 0
	randomPaths := func() (paths []string) {
		for range 2 {
			path := ""
			for range 1 + rng.IntN(3) {
				path = Step(path, []string{"a", "b", "", `"}`}[rng.IntN(4)])
			}
			paths = append(paths, path)
		}
		return paths
	}
	for range 5000 {
		seed, doc, first, second := salt{byte(rng.Uint32())}, randomValue(rng, 0), randomPaths(), randomPaths()
		both := slices.Concat(first, second)
		left, salts := Redact(doc, Salts(seed), first)
		left, salts = Redact(left, salts, second)
		atOnce, saltsAtOnce := Redact(doc, Salts(seed), both)
		if !bytes.Equal(left, atOnce) || !bytes.Equal(salts, saltsAtOnce) || !Matches(Of(seed, doc), salts, left) || Has(left, both) || !bytes.Equal(Without(doc, both), left) {
			t.Fatalf("%s less %q and %q is %s with %s, and at once %s with %s", doc, first, second, left, salts, atOnce, saltsAtOnce)
		}
		erased += len(Gone(salts))
	}
	if erased < 2000 {
		t.Errorf("only %d fields were erased", erased)
	}
}

func BenchmarkDigest(b *testing.B) {
	for _, fields := range []int{2, 10, 100} {
		object := canon.Object{}
		for i := range fields {
			object[fmt.Sprint("field_", i)] = []byte(`"twelve bytes"`)
		}
		doc := object.Bytes()
		b.Run(fmt.Sprint(fields, " fields"), func(b *testing.B) {
			for b.Loop() {
				Of(salt{}, doc)
			}
		})
	}
}
