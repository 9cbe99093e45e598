package demo

// files are the parts of the simulated repositories that the agents read or write whole.
var files = map[string]string{
	"cart/cart.go": `type Cart struct {
	Items []Item
}

func (c *Cart) Total() int {
	return int(math.Round(c.subtotal()))
}
`,
	"checkout/checkout.go": `func Pay(c *cart.Cart) (Receipt, error) {
	total := c.Total()
	return charge(tax.Add(total))
}
`,
	"tax/tax.go": `func Add(cents int) int {
	return int(math.Round(float64(cents) * 1.2))
}
`,
	"discount/discount.go": `package discount

// A Discount takes a share off a total.
type Discount struct {
	Code    string
	Percent int
}

func (d Discount) Off(cents int) int {
	return cents * d.Percent / 100
}
`,
	"docs/discounts.md": `# Discount codes

A code takes a percentage off the cart, before tax. Keep money in whole cents, and round once.
`,
	"tools/refund.py": `def refund(order, cents):
    gateway.refund(order.id, cents)
`,
	"returns.md": `# Returns

Goods can be sent back within 30 days.
`,
}

// A change replaces some text in a file.
type change struct{ path, before, after string }

var (
	applyCodes = change{
		"checkout/checkout.go",
		"\ttotal := c.Total()\n\treturn charge(tax.Add(total))",
		"\ttotal := c.Total()\n\tfor _, d := range c.Discounts {\n\t\ttotal -= d.Off(c.Total())\n\t}\n\treturn charge(tax.Add(total))",
	}
	keepCodes = change{
		"cart/cart.go",
		"type Cart struct {\n\tItems []Item\n}",
		"type Cart struct {\n\tItems     []Item\n\tDiscounts []discount.Discount\n}",
	}
	roundOnce = change{
		"tax/tax.go",
		"\treturn int(math.Round(float64(cents) * 1.2))",
		"\treturn (cents*120 + 50) / 100",
	}
	roundHalfUp = change{
		"discount/discount.go",
		"\treturn cents * d.Percent / 100",
		"\treturn (cents*d.Percent + 50) / 100",
	}
	oneCode = change{
		"checkout/checkout.go",
		"\ttotal := c.Total()",
		"\tif len(c.Discounts) > 1 {\n\t\treturn Receipt{}, errors.New(\"an order takes one code\")\n\t}\n\ttotal := c.Total()",
	}
	oneCodeTest = change{
		"checkout/checkout_test.go",
		"func TestTotal(t *testing.T) {",
		"func TestASecondCodeIsRefused(t *testing.T) {\n\twantError(t, cartWith(\"A60\", \"B60\"))\n}\n\nfunc TestTotal(t *testing.T) {",
	}
	flatDiscount = change{
		"checkout/checkout.go",
		"\ttotal := c.Total()",
		"\ttotal := c.Total() - codes[c.Code]",
	}
	capRefund = change{
		"tools/refund.py",
		"    gateway.refund(order.id, cents)",
		"    if cents > order.paid - order.refunded:\n        raise ValueError(\"more than was paid\")\n    gateway.refund(order.id, cents)",
	}
	translateReturns = change{
		"returns.md",
		"Goods can be sent back within 30 days.",
		"Goods can be sent back within 30 days.\n\nRückgabe ist innerhalb von 30 Tagen möglich.\n\n30日以内であれば返品できます。",
	}
)
