package console_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
)

// timeVisit follows a link of the menu, and sets window.took once the page has drawn all its data.
const timeVisit = `((path) => {
	const began = performance.now(), heading = document.querySelector("h1").textContent;
	const look = () => document.querySelector("h1")?.textContent === heading || document.querySelector("[aria-busy]")
		? setTimeout(look) : requestAnimationFrame(() => window.took = performance.now() - began);
	window.took = 0;
	document.querySelector("nav a[href='" + path + "']").click();
	look();
})(%s)`

// BenchmarkPages times first visits: the console is loaded afresh before each round, so it has no data in hand.
func BenchmarkPages(b *testing.B) {
	const rounds = 20
	s := &site{Stack: rig.Crowded(b), t: b}
	browser := s.as("admin", "/")
	pages := strings.Fields(browser.until(`[...document.querySelectorAll("nav a")].map((a) => a.getAttribute("href")).join(" ")`))
	millis := map[string][]float64{}
	for round := range rounds {
		first := round % len(pages)
		browser.open(pages[first])
		browser.settle()
		for _, page := range slices.Concat(pages[first+1:], pages[:first]) {
			browser.value(timeVisit, page)
			took, err := strconv.ParseFloat(browser.until("window.took"), 64)
			require.NoError(b, err)
			browser.settle()
			millis[page] = append(millis[page], took)
		}
	}
	fmt.Println("\nFrom a click to a drawn page, with 100,000 keys and 1 million bans: median and 95th percentile, in ms")
	for _, page := range pages {
		sorted := slices.Sorted(slices.Values(millis[page]))
		fmt.Printf("  %-12s %4.0f %4.0f\n", page, sorted[len(sorted)/2], sorted[len(sorted)*95/100])
	}
}
