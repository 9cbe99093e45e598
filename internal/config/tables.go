package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/timeparse"
)

// checkTables finds a setting in the wrong table. In TOML a line that is added at the
// end belongs to the last table, and [aliases] would take any name without complaint.
func checkTables(file map[string]any) error { return checkTable(file, nil, tablesOfSettings()) }

// tablesOfSettings gives the table of each setting, which is empty for the top level.
func tablesOfSettings() map[string]string {
	tables := map[string]string{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Settings]()) {
		name := keyOf(field)
		tables[name] = ""
		if field.Type.Kind() != reflect.Struct || field.Anonymous {
			continue
		}
		for inner := range field.Type.Fields() {
			tables[keyOf(inner)] = name
		}
	}
	delete(tables, "")
	delete(tables, "-")
	return tables
}

func checkTable(table map[string]any, keys []string, tables map[string]string) error {
	path := strings.Join(keys, ".")
	for _, key := range slices.Sorted(maps.Keys(table)) {
		expected, isSetting := tables[key]
		if isSetting && expected != path && !isAlias(path, expected, table[key]) {
			return faultIn(append(keys, key)...).withCause("%v", misplaced(key, path, expected))
		}
		if inner, isTable := table[key].(map[string]any); isTable && !strings.HasSuffix(key, "_budgets") { // Their keys are any names.
			if err := checkTable(inner, append(keys, key), tables); err != nil {
				return err
			}
		}
	}
	return nil
}

// isAlias lets a model be called "work" or "text", unless what follows is a length of time.
func isAlias(path, expected string, value any) bool {
	text, isText := value.(string)
	_, err := timeparse.Length(text)
	return path == "aliases" && expected == "retention" && isText && err != nil
}

func misplaced(key, found, expected string) error {
	switch {
	case expected == "":
		return fmt.Errorf("the setting %s is in the table [%s]: move it above the first table", key, found)
	case found == "":
		return fmt.Errorf("the setting %s is in no table: move it below [%s]", key, expected)
	}
	return fmt.Errorf("the setting %s is in the table [%s]: move it below [%s]", key, found, expected)
}
