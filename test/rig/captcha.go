package rig

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/challenge"
)

// CaptchasKey is the pool in Redis.
const CaptchasKey = "tw:{ctl}:captchas"

// CaptchasLocation belongs in the Conf.Server of a node whose captchas are waited for.
const CaptchasLocation = `
location = /_rig/captchas { access_by_lua_block { ngx.print(ngx.shared.tideweir_captchas:get("batches") or " ") } }`

var (
	ticketPattern  = regexp.MustCompile(`data-ticket="([0-9a-f]{64})"`)
	picturePattern = regexp.MustCompile(`data:image/png;base64,([^"]+)`)
	// SharedBatch is drawn once for all of a package's tests, because that is slow under the race detector.
	SharedBatch = sync.OnceValue(challenge.NewBatch)
)

// AddCaptchas fills the pool without waiting for the daemon's job, and waits until the running nodes have it.
func (s *Stack) AddCaptchas() {
	s.t.Helper()
	require.NoError(s.t, s.Daemon.Control().Store.AddCaptchas(context.Background(), SharedBatch()))
	s.AwaitCaptchas()
}

// AwaitCaptchas waits until every node has the batches that are in Redis.
func (s *Stack) AwaitCaptchas() {
	s.t.Helper()
	for _, node := range s.nodes {
		require.Contains(s.t, node.nginx.HTTP, CaptchasLocation)
		Eventually(s.t, "the node has the captchas", func() bool {
			batches := s.Redis.HGet(context.Background(), CaptchasKey, "batches").Val()
			return batches != "" && strings.TrimSpace(node.Get("", "/_rig/captchas").Body) == batches
		})
	}
}

// IsCaptcha says whether a reply is a captcha's page.
func IsCaptcha(page Reply) bool { return picturePattern.MatchString(page.Body) }

// DigitsIn stands in for eyes and ears: it looks up a page's picture, or a recording, in the store.
func (s *Stack) DigitsIn(reply Reply) string {
	s.t.Helper()
	media := reply.Body
	if found := picturePattern.FindStringSubmatch(media); found != nil {
		png, err := base64.StdEncoding.DecodeString(found[1])
		require.NoError(s.t, err)
		media = string(png)
	}
	for _, stored := range s.Redis.HVals(context.Background(), CaptchasKey).Val() {
		if len(stored) > challenge.Digits && stored[challenge.Digits:] == media {
			return stored[:challenge.Digits]
		}
	}
	s.t.Fatalf("no stored captcha is in this reply: %d %.200q", reply.Status, reply.Body)
	return ""
}

// SolveCaptcha returns the right answer to a captcha's page.
func (s *Stack) SolveCaptcha(page Reply) string {
	s.t.Helper()
	return SolveWork(s.t, page) + "." + s.DigitsIn(page)
}

// SolveWork returns the right answer to a proof-of-work page. For a captcha's page, add a dot and either digits,
// or "en" or "zh" to ask for a recording.
func SolveWork(t testing.TB, page Reply) string {
	t.Helper()
	ticket := TicketIn(t, page)
	return ticket + Prove(ticket, 8, 2)
}

// TicketIn returns the ticket of either kind of page.
func TicketIn(t testing.TB, page Reply) string {
	t.Helper()
	found := ticketPattern.FindStringSubmatch(page.Body)
	require.NotNil(t, found, "%d %s", page.Status, page.Body)
	return found[1]
}

// Prove finds numbers whose hashes start with one or two zero bytes.
func Prove(ticket string, count, zeroBytes int) (proof string) {
	const digits = "0123456789abcdef"
	message := []byte(ticket[24:] + "00000000")
	for n := 0; len(proof) < 8*count; n++ {
		for i := range 8 {
			message[47-i] = digits[n>>(4*i)&15]
		}
		if sum := sha256.Sum256(message); string(sum[:zeroBytes]) == "\x00\x00"[:zeroBytes] {
			proof += string(message[40:])
		}
	}
	return proof
}

// Answering returns the target at which a page sends an answer.
func Answering(target, answer string) string {
	if strings.Contains(target, "?") {
		return fmt.Sprintf("%s&_tideweir=%s", target, answer)
	}
	return fmt.Sprintf("%s?_tideweir=%s", target, answer)
}
