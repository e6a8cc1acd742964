package engine

import (
	"reflect"
	"slices"
	"testing"
)

func TestAJoinTakesOverEveryPartOfAUnit(t *testing.T) {
	notStaged := []string{"Flow", "Revision", "Claimed", "Then", "Outcome", "Earlier", "Woke"}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Unit]()) {
		if slices.Contains(notStaged, field.Name) {
			continue
		}
		var parent, child Unit
		switch staged := reflect.ValueOf(&child).Elem().FieldByIndex(field.Index); staged.Kind() {
		case reflect.Slice:
			staged.Set(reflect.MakeSlice(field.Type, 1, 1))
		case reflect.Pointer:
			staged.Set(reflect.New(field.Type.Elem()))
		case reflect.Bool:
			staged.SetBool(true)
		case reflect.Int:
			staged.SetInt(1)
		}
		if parent.absorb(&child); reflect.ValueOf(parent).FieldByIndex(field.Index).IsZero() {
			t.Errorf("absorb drops a child's %s", field.Name)
		}
	}
}
