package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNoPackageIsBothFittedToAndHeldOut(t *testing.T) {
	for _, heldOut := range heldOutSources {
		for _, fitted := range fittedSources {
			assert.NotEqual(t, fitted.pkg, heldOut.pkg)
		}
	}
}

func TestLocalesInAnotherScriptAreLeftOut(t *testing.T) {
	for locale, language := range map[string]string{
		"pt-BR": "pt", "hi_Deva": "hi", "zh_TW": "zh-Hant", "hi_Latn": "", "sr@latin": "", "sr-el": "", "qqq": "",
	} {
		assert.Equal(t, language, languageOf(locale), locale)
	}
}
