package otlp

import (
	"encoding/json"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// Type tells a list from any other value.
func (v Value) Type() pcommon.ValueType {
	if v.kind == listValue {
		return pcommon.ValueTypeSlice
	}
	return pcommon.ValueTypeEmpty
}

// Slice is the items of a list.
func (v Value) Slice() pcommon.Slice {
	var items []any
	list := pcommon.NewSlice()
	if json.Unmarshal([]byte(v.text), &items) == nil {
		_ = list.FromRaw(items) // It takes all that JSON decodes to.
	}
	return list
}
