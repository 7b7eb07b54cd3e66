package main

import (
	"slices"
	"strings"
)

// A source is one body of text in an unpacked Debian package. No package is both fitted to and held out.
type source struct {
	pkg     string
	pattern string // matches file paths; where kind is empty, its first group names the language
	kind    string
	read    func(file []byte) []string
}

var fittedSources = []source{
	{"wesnoth-1.16-data", `/locale/([^/]+)/LC_MESSAGES/.*\.mo$`, "", catalogMessages},
	{"gnome-user-docs", `/help/([^/]+)/.*\.page$`, "", markupParagraphs},
	{"debian-handbook", `/html/([^/]+)/.*\.html$`, "", markupParagraphs},
	{"mediawiki", `/languages/i18n/([^/]+)\.json$`, "", jsonMessages},
	{"fortunes", `/fortunes/(people|wisdom|science|work|politics|literature|education|law|food)$`, "en", fortunes},
	{"fortunes-bg", `/fortunes/bg/[a-z]+$`, "bg", fortunes},
	{"fortunes-br", `/fortunes/brasil$`, "pt", fortunes},
	{"fortunes-cs", `/fortunes/cs/(klasik-cz|zemeplocha)$`, "cs", fortunes},
	{"fortunes-de", `/fortunes/de/(zitate|witze)$`, "de", fortunes},
	{"fortunes-es", `/fortunes/es/[a-z]+\.fortunes$`, "es", fortunes},
	{"fortunes-it", `/fortunes/it/(italia|zuse|leggi)$`, "it", fortunes},
	{"fortunes-pl", `/fortunes/pl/(pratchett|dowcipy|argante)$`, "pl", fortunes},
	{"fortunes-ru", `/fortunes/ru/[a-z]+$`, "ru", fortunes},
	{"libpython3.11-stdlib", `\.py$`, "code", blocks},
	{"golang-1.19-src", `/src/(net|go|os|database|encoding|text)/.*\.go$`, "code", blocks},
	{"npm", `\.js$`, "code", blocks},
	{"mediawiki", `/includes/.*\.php$`, "code", blocks},
	{"mediawiki", `\.(css|less|sql|vue|html|xml|yaml|sh)$`, "code", blocks},
	{"python3-botocore", `/(examples-1|resources-1|waiters-2)\.json$`, "json", jsonBothWays},
	{"python3-botocore", `/data/[a-c][^/]*/[^/]+/service-2\.json$`, "json", jsonBothWays},
	{"mediawiki", `/(extension|composer|package|[^/]*schema[^/]*)\.json$`, "json", jsonBothWays},
	{"nodejs-doc", `\.md(\.gz)?$`, "markdown", blocks},
}

var heldOutSources = []source{
	{"klavaro", `/([^/]+)\.paragraphs$`, "", lines},
	{"python3-gflanguages", `/languages/([a-z]+_[A-Za-z]+)\.textproto$`, "", specimens},
	{"freeciv-data", `/locale/([^/]+)/LC_MESSAGES/.*\.mo$`, "", catalogMessages},
	{"installation-guide-amd64", `/doc/[^/]+/([^/]+)/.*\.html$`, "", markupParagraphs},
	{"wordpress-l10n", `/admin-([A-Za-z_]+)\.mo$`, "", catalogMessages},
	{"libruby3.1", `\.rb$`, "code", blocks},
	{"libc6-dev", `\.h$`, "code", blocks},
	{"iso-codes", `/json/.*\.json$`, "json", jsonBothWays},
	{"json-schema-test-suite", `\.json$`, "json", jsonBothWays},
	{"docker-doc", `\.md(\.gz)?$`, "markdown", blocks},
}

// scripts lists the languages that are fitted and reported, under the script that each is usually written in.
// Chinese, which has two, is in languageOf.
var scripts = map[string]string{
	"Latn": "ca cs da de en es et fi fr hr hu id it lt lv ms nb nl pl pt ro sk sl sv sw tl tr vi",
	"Cyrl": "bg kk ru sr uk", "Arab": "ar fa ur", "Deva": "hi mr ne",
	"Jpan": "ja", "Kore": "ko", "Grek": "el", "Hebr": "he", "Armn": "hy", "Geor": "ka", "Ethi": "am",
	"Beng": "bn", "Gujr": "gu", "Guru": "pa", "Taml": "ta", "Telu": "te", "Knda": "kn", "Mlym": "ml", "Sinh": "si",
	"Thai": "th", "Khmr": "km", "Mymr": "my", "Laoo": "lo",
}

// languageOf turns a package's name for a locale into ours, or into "" for one that is left out.
func languageOf(locale string) string {
	locale = strings.ReplaceAll(locale, "-", "_")
	switch locale {
	case "C":
		return "en"
	case "zh_TW", "zh_hant", "zh_Hant":
		return "zh-Hant"
	case "zh_CN", "zh_hans", "zh_Hans":
		return "zh"
	case "sr_ec":
		return "sr"
	case "kk_cyrl":
		return "kk"
	}
	language, variant, _ := strings.Cut(locale, "_")
	isCountry := variant == strings.ToUpper(variant)
	for script, languages := range scripts {
		if (isCountry || variant == script) && slices.Contains(strings.Fields(languages), language) {
			return language
		}
	}
	return ""
}
