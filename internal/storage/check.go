package storage

import (
	"maps"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/fact"
)

// Checked is what reading all of a store found.
type Checked struct {
	Blocks  int      // How many were read.
	Faults  []string // Of the database that holds the blocks, in its own words.
	Damaged []Damage // Sorted by stream.
}

// DamagedBlocks counts them.
func (c *Checked) DamagedBlocks() (count int) {
	for _, damage := range c.Damaged {
		count += damage.Blocks
	}
	return count
}

// Damage is the blocks of one stream that cannot be read.
type Damage struct {
	Stream  ID
	Session string // Empty if nothing that can be read names it.
	Blocks  int
	Files   []string // Those that the blocks are known to have come from.
}

// A Checker decodes blocks and notes those that are damaged. The zero value is ready.
type Checker struct {
	blocks   int
	sessions map[ID]string
	damaged  map[ID]Damage
	facts    []fact.Fact // Reused from one block to the next.
}

// Add checks a block's checksums and decodes its facts.
func (c *Checker) Add(b Block) {
	if c.decode(b) {
		c.blocks++
	} else {
		c.AddDamaged(b)
	}
}

// AddDamaged notes a block that is known to be damaged.
func (c *Checker) AddDamaged(b Block) {
	if c.damaged == nil {
		c.damaged = map[ID]Damage{}
	}
	c.blocks++
	damage := c.damaged[b.Stream]
	damage.Blocks++
	if file := b.Source.File; file != "" && !slices.Contains(damage.Files, file) {
		damage.Files = append(damage.Files, file)
	}
	c.damaged[b.Stream] = damage

	b.Content = nil
	c.decode(b) // The metadata may still name the session.
}

// decode reports whether a block can be read, and notes the session that it names.
func (c *Checker) decode(b Block) bool {
	facts, err := Unpack(c.facts[:0], []Block{b})
	if err != nil {
		return false
	}
	if c.sessions == nil {
		c.sessions = map[ID]string{}
	}
	if len(facts) > 0 && c.sessions[b.Stream] == "" {
		c.sessions[b.Stream] = strings.Clone(facts[0].Session) // Or it would hold on to the whole block.
	}
	c.facts = facts
	return true
}

// Checked returns what the blocks so far have shown.
func (c *Checker) Checked() Checked {
	checked := Checked{Blocks: c.blocks}
	for _, stream := range slices.Sorted(maps.Keys(c.damaged)) {
		damage := c.damaged[stream]
		damage.Stream = stream
		damage.Session = c.sessions[stream]
		checked.Damaged = append(checked.Damaged, damage)
	}
	return checked
}
