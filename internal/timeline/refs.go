package timeline

import "github.com/hmz/hmz/internal/model"

// TurnRef is the Ref of a turn's slice.
func TurnRef(t *model.Turn) Ref { return (&Slice{Turn: t}).Ref() }

// ItemRef is the Ref of the slice of one of a turn's items.
func ItemRef(it *model.Item) Ref { return (&Slice{Turn: it.Turn, Item: it}).Ref() }
