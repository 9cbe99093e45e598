package demo

import (
	"context"
	"errors"

	"github.com/hmz/hmz/sdk"
)

var (
	opus   = sdk.Model{Name: "claude-opus-5-5", Effort: "high"}
	sonnet = sdk.Model{Name: "claude-sonnet-5-5", Effort: "medium"}
	haiku  = sdk.Model{Name: "claude-haiku-5-5"}
	gpt    = sdk.Model{Name: "gpt-5.5", Effort: "high"}

	work = []string{"Add the Discount type", "Apply codes at checkout", "Round totals to the cent", "Make the tests pass"}
)

const discountBranch = "SHOP-118-discount-codes"

const plan = "The plan has **four steps**, and is in `docs/discounts.md`:\n\n" +
	"1. Add the `Discount` type\n2. Apply codes at checkout\n3. Round totals to the cent\n4. Make the tests pass\n\n" +
	"Over to the builder."

// A team adds discount codes to a shop.
type team struct {
	planner, builder, reviewer member
	server, checks             *sdk.Task
}

func write() *script {
	s := &script{id: RunID, place: place{shop, "/simulated/shop", discountBranch}}
	t := &team{
		planner:  member{name: "planner", talk: talkTo(opus, 21400)},
		builder:  member{name: "builder", talk: talkTo(sonnet, 18900)},
		reviewer: member{name: "reviewer", talk: talkTo(gpt, 11200)},
	}
	l := &lane{script: s, ctx: new(context.Background())}
	l.flow("discount codes", func(l *lane) {
		l.flow("plan", t.plan)
		l.flow("build", t.build)
		l.flow("review", func(l *lane) {
			t.review(l)
			t.mend(l)
			t.approve(l)
		})
		l.flow("ship", t.ship)
	})
	return s
}

func (t *team) plan(l *lane) {
	l.turn(&t.planner, "Add discount codes to the checkout.", plan, func(l *lane) {
		l.side("title", sdk.Accepted, "", "Discount codes at checkout")
		l.ask("I will see how totals are worked out today.", 540, 380)
		l.use(read("cart/cart.go", 3100), read("checkout/checkout.go", 4600), grep("Total\\(", 900))
		l.ask("Real orders will show which totals matter.", 160, 70)
		l.use(orders())
		l.ask("Prices may be rounded in several places. A subagent can find them.", 610, 420)
		const found = "Prices are rounded in cart.go and again in tax.go."
		l.use(call{tool: "Agent", about: "Find where prices are rounded", output: found, tokens: 700, inside: func(l *lane) {
			l.nested(sdk.Subagent, "explore", haiku, "Find where prices are rounded", found, func(l *lane) {
				l.ask("Searching for rounding.", 190, 0)
				l.use(grep("math\\.Round", 1200), grep("float64", 2100))
				l.ask("Reading the two matches.", 150, 0)
				l.use(read("tax/tax.go", 2400), read("cart/cart.go", 3100))
			})
		}})
		l.ask("Writing the plan.", 1350, 640)
		l.use(create("docs/discounts.md"))
		l.tell("builder", "The plan is in docs/discounts.md. Keep money in whole cents.", nil)
		l.side("suggestion", sdk.Refused, "rejected:format", "Sure! Here are some ideas you could try next")
	})
}

func (t *team) build(l *lane) {
	l.turn(&t.builder, "Carry out docs/discounts.md.", "Discount codes work, and the tests pass.", func(l *lane) {
		l.side("title", sdk.Accepted, "", "Build discount codes")
		l.ask("Reading the plan and the code.", 220, 60)
		l.use(read("docs/discounts.md", 1300), read("checkout/checkout.go", 4600), read("cart/cart.go", 3100))
		l.ask("The tracker may have more about this.", 120, 30)
		l.use(unanswered("SHOP-118"), unanswered("discount codes"))
		l.todos(work, 0)
		l.do(func(ctx context.Context) { t.server = sdk.Shell(ctx, "go run ./cmd/shop") })
		l.ask("Adding the Discount type.", 1480, 210)
		l.use(create("discount/discount.go"))
		l.todos(work, 1)
		l.aside(func(l *lane) {
			l.nested(sdk.Advisor, "security", haiku, "Watch the change for unsafe input.", "Codes are checked before use.", func(l *lane) {
				l.ask("Looking at how codes are parsed.", 420, 0)
				l.use(read("discount/discount.go", 1400))
			})
		})
		l.ask("Applying codes at checkout.", 1120, 150)
		l.use(edit(applyCodes), edit(keepCodes))
		l.todos(work, 2)
		l.request(sonnet, 2.1, sdk.Response{}, errors.New("529 Overloaded"))
		l.wait(2)
		l.ask("Rounding once, at the end.", 690, 240)
		l.use(edit(roundOnce))
		l.todos(work, 3)
		l.ask("Running the checks.", 140, 0)
		failing := bash("go test ./...", "--- FAIL: TestTotal: got 1799, want 1800", 24)
		failing.failed = true
		l.use(failing, bash("go vet ./...", "", 9), bash("golangci-lint run", "0 issues.", 17))
		l.side("summary", sdk.Accepted, "", "Fixing a rounding test")
		l.ask("The total is a cent short: it should round half up.", 830, 510)
		l.use(edit(roundHalfUp))
		l.ask("Running the tests again.", 110, 0)
		l.use(bash("go test ./...", "ok", 21))
		l.ask("Committing.", 100, 0)
		l.use(commit(discountBranch, "4f1c2ab", "Add discount codes"))
		l.todos(work, 4)
		l.tell("reviewer", "Ready for review: 4 files changed.", nil)
		l.side("suggestion", sdk.Accepted, "", "review the change")
	})
}

func (t *team) review(l *lane) {
	l.turn(&t.reviewer, "Review the discount change.", "One fault: two codes can stack to a negative total.", func(l *lane) {
		l.side("title", sdk.Accepted, "", "Review discount codes")
		l.ask("Reading the diff.", 380, 290)
		l.use(
			call{tool: "Bash", about: "git diff main", output: "4 files changed, 31 insertions(+), 3 deletions(-)", length: 0.9, tokens: 1200},
			unanswered("SHOP-118 acceptance criteria"),
			unanswered("stacked discounts"),
		)
		l.side("suggestion", sdk.Failed, "timeout", "")
		l.ask("Checking it from three sides at once.", 760, 560)
		check := func(prompt, file, answer string, output int64) func(*lane) {
			return func(l *lane) {
				l.nested(sdk.Subagent, "check", haiku, prompt, answer, func(l *lane) {
					l.ask("Reading "+file+".", 130, 0)
					l.use(read(file, 2900))
					l.ask("Trying the edge cases.", output, 0)
					l.use(bash("go test -run Discount ./...", "ok", float64(output)/70))
				})
			}
		}
		l.use(call{tool: "Workflow", about: "Check the change", tokens: 1100, inside: func(l *lane) {
			l.within(func(ctx context.Context) (context.Context, func()) {
				ctx, task := sdk.Workflow(ctx, "Check the change")
				return ctx, func() { task.End(nil) }
			}, func(l *lane) {
				l.together(
					check("Check the arithmetic", "discount/discount.go", "Two 60% codes give a negative total.", 980),
					check("Check expired codes", "checkout/checkout.go", "Expired codes are refused.", 520),
					check("Check the tax", "tax/tax.go", "Tax is taken after the discount.", 700),
				)
			})
		}})
		l.tell("builder", "Two 60% codes stack to a negative total. Allow one code per order.", nil)
	})
}

func (t *team) mend(l *lane) {
	more := append(work[:len(work):len(work)], "Allow one code per order")
	l.turn(&t.builder, "Two codes can stack to a negative total.", "An order now takes one code.", func(l *lane) {
		l.side("title", sdk.Kept, "", "KEEP")
		l.todos(more, 4)
		l.ask("Refusing a second code, with a test.", 1040, 330)
		l.use(edit(oneCode), edit(oneCodeTest))
		l.ask("Running the tests with the race detector.", 120, 0)
		l.use(bash("go test -race ./...", "ok", 41))
		l.ask("Committing the fix.", 90, 0)
		l.use(commit(discountBranch, "9d03e77", "Allow one code per order"))
		l.todos(more, 5)
		l.do(func(context.Context) { t.server.End(context.Canceled) })
		l.side("suggestion", sdk.Refused, "rejected:shape", "1. run the tests 2. commit 3. push 4. open a pull request")
	})
}

func (t *team) approve(l *lane) {
	l.turn(&t.reviewer, "Review the fix.", "Approved.", func(l *lane) {
		l.side("title", sdk.Kept, "", "KEEP")
		l.ask("Reading the fix.", 290, 210)
		l.use(call{tool: "Bash", about: "git diff HEAD~1", output: "2 files changed, 9 insertions(+)", length: 0.8, tokens: 1500})
		l.side("summary", sdk.Skipped, "gated", "")
		l.tell("planner", "Approved: ship it.", nil)
	})
}

func (t *team) ship(l *lane) {
	l.turn(&t.planner, "The change is approved.", "Pushed, and CI is green.", func(l *lane) {
		l.ask("Pushing the branch.", 310, 170)
		push := bash("git push origin "+discountBranch, "", 2.6)
		push.inside = func(l *lane) {
			l.span(func(ctx context.Context) (context.Context, *sdk.Span) {
				return ctx, sdk.Wait(ctx, "permission to push")
			}, "", nil, func(l *lane) { l.wait(26) })
		}
		l.use(push)
		l.ask("Opening a pull request.", 240, 0)
		l.use(pullRequest(shop, 57, "Add discount codes"))
		l.do(func(ctx context.Context) { t.checks = sdk.Cron(ctx, "Look at CI", "*/5 * * * *") })
		l.tell("deployer", "discount-codes is ready to release.", errors.New("no agent has that name"))
		l.ask("Waiting for CI.", 90, 0)
		l.use(bash("sleep 12", "", 12))
		l.do(func(context.Context) { t.checks.Fire() })
		l.side("suggestion", sdk.Refused, "rejected:empty", "")
	})
}
