// Package web carries the built pages inside the binary. `npm run build` in this folder writes them.
package web

import _ "embed"

// ChallengePage is the challenge, with {{name}} where the edge fills something in.
//
//go:embed dist/challenge.html
var ChallengePage string

// ChallengePolicy is the Content-Security-Policy that lets that page's own script and style run, and nothing else.
//
//go:embed dist/challenge.csp
var ChallengePolicy string

// CaptchaPage is the captcha. What stands between {{#name}} and {{/name}} is kept only where it applies.
//
//go:embed dist/captcha.html
var CaptchaPage string

// CaptchaPolicy is that page's Content-Security-Policy.
//
//go:embed dist/captcha.csp
var CaptchaPolicy string
