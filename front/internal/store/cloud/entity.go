package cloud

import (
	"strings"

	pb "cloud.google.com/go/datastore/apiv1/datastorepb"

	"github.com/daifuku-ledger/daifuku/front/internal/store"
)

const (
	// kindPrefix keeps our kinds apart from an application's own.
	kindPrefix = "Daifuku"
	// namePrefix keeps a name from ever looking like Datastore's reserved __x__.
	namePrefix = "d:"

	valueProperty = "value"
	docProperty   = "doc"
)

func (s *Store) encodeKey(key store.Key) *pb.Key {
	element := func(kind store.Kind, name string) *pb.Key_PathElement {
		return &pb.Key_PathElement{Kind: kindPrefix + string(kind), IdType: &pb.Key_PathElement_Name{Name: namePrefix + name}}
	}
	path := make([]*pb.Key_PathElement, 0, 2)
	if key.Group != "" {
		path = append(path, element(store.Head, key.Group))
	}
	return &pb.Key{PartitionId: s.partition, Path: append(path, element(key.Kind, key.Name))}
}

func decodeKey(encoded *pb.Key) (key store.Key) {
	for _, element := range encoded.GetPath() {
		key.Group = key.Name
		key.Kind = store.Kind(strings.TrimPrefix(element.GetKind(), kindPrefix))
		key.Name = strings.TrimPrefix(element.GetName(), namePrefix)
	}
	return key
}

// encode indexes nothing: an index on a time or a counter would cap the write rate.
func (s *Store) encode(e store.Entity) *pb.Entity {
	blob := func(b []byte) *pb.Value {
		return &pb.Value{ValueType: &pb.Value_BlobValue{BlobValue: b}, ExcludeFromIndexes: true}
	}
	properties := map[string]*pb.Value{valueProperty: blob(e.Value)}
	if e.Doc != nil {
		properties[docProperty] = blob(e.Doc)
	}
	return &pb.Entity{Key: s.encodeKey(e.Key), Properties: properties}
}

func decode(result *pb.EntityResult) *store.Entity {
	properties := result.GetEntity().GetProperties()
	return &store.Entity{
		Key:     decodeKey(result.GetEntity().GetKey()),
		Version: result.GetVersion(),
		Value:   properties[valueProperty].GetBlobValue(),
		Doc:     properties[docProperty].GetBlobValue(),
	}
}
