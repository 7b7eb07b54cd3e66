package traffic

import (
	"fmt"
	"net/http"
)

func found(path func(n int) string) target {
	return func(n int) (string, string, int) { return http.MethodGet, path(n), http.StatusOK }
}

func same(path string) target { return found(func(int) string { return path }) }

func (r *raid) onePage() target {
	return same(pick(r.dice, []string{"/", r.shop.list(r.dice), r.shop.item(r.popular(50)), "/search?q=" + pick(r.dice, goods)}))
}

func (r *raid) cacheBuster() target {
	page := pick(r.dice, []string{"/", r.shop.list(r.dice)}) + "?" + pick(r.dice, []string{"_", "r", "v", "ref"}) + "="
	return found(func(int) string { return page + r.letters(6, 10) })
}

func (r *raid) anyItem() target {
	return found(func(int) string { return r.shop.item(r.IntN(catalogue)) })
}

func (r *raid) searches() target {
	words := goods[r.IntN(len(goods)-4):]
	return found(func(int) string { return "/search?q=" + pick(r.dice, words) })
}

func (r *raid) nonsenseSearches() target {
	return found(func(int) string { return "/search?q=" + r.letters(4, 12) })
}

func (r *raid) fewStocks() target {
	first, items := r.IntN(100), r.count(2, 6)
	return found(func(int) string { return fmt.Sprint("/api/stock/", first+r.IntN(items)) })
}

// tour is a script that imitates a visit, over and over.
func (r *raid) tour() target {
	list, word := r.shop.list(r.dice), pick(r.dice, goods)
	return found(func(n int) string {
		return [...]string{"/", list, "/search?q=" + word + "&sort=price", r.shop.item(r.IntN(catalogue))}[n%4]
	})
}

func (r *raid) missingPages() target {
	folders := []string{"/", "/", "/admin/", "/api/", "/backup/", r.shop.itemPrefix}
	endings := []string{"", "", "", ".php", ".html", ".zip"}
	return func(int) (string, string, int) {
		return http.MethodGet, pick(r.dice, folders) + r.letters(4, 14) + pick(r.dice, endings), http.StatusNotFound
	}
}

// guesses are nearly all wrong. A careful guesser fetches the form before each.
func (r *raid) guesses(fetchesForm bool) target {
	return func(n int) (string, string, int) {
		switch {
		case fetchesForm && n%2 == 0:
			return http.MethodGet, "/login", http.StatusOK
		case r.chance(0.003):
			return http.MethodPost, "/login", http.StatusFound
		}
		return http.MethodPost, "/login", http.StatusUnauthorized
	}
}
