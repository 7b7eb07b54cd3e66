package console_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/test/rig"
)

func TestAKeyFromCreationToRevocation(t *testing.T) {
	s := guarded(t)
	b := s.as("admin", "/keys")

	b.click("Create a key")
	b.send("name", markup)
	first := b.takeSecret()
	require.Equal(t, http.StatusOK, s.chat(first, "gpt-4.1", 1500))
	b.click(markup)
	b.await("$1.50 / $50.00")
	assert.Equal(t, markup+" · Tideweir", b.value("document.title"))

	b.click("Top up")
	b.confirm("budget", "2.5")
	b.await("$1.50 / $52.50")

	b.click("Edit")
	b.confirm("name", "importer", "overrides", `{"tokens": {"day": 90000}}`, "expires", "2028-01-01T00:00")
	b.await("importer", "1.5K / 90K", "2028-01-01 00:00:00")

	b.click("Rotate")
	b.send("overlap", "0")
	second := b.takeSecret()
	s.awaitChat(second, http.StatusOK)
	s.awaitChat(first, http.StatusUnauthorized)

	b.click("Revoke")
	b.confirm()
	b.await("Revoked")
	s.awaitChat(second, http.StatusUnauthorized)
}

func TestAnomaliesAreConfirmedOrCleared(t *testing.T) {
	s := guarded(t)
	keys := map[string]control.Issued{"Confirm": s.issue("genuine"), "Clear": s.issue("mistaken")}
	spend := func(tokens int) {
		for _, k := range keys {
			require.Equal(t, http.StatusOK, s.chat(k.Secret, "gpt-4.1", tokens))
		}
	}
	for range 24 {
		spend(100)
		s.Advance(time.Hour)
	}
	s.Advance(time.Hour)
	spend(9000)
	rig.Eventually(t, "both are raised", func() bool {
		s.RunJobs()
		return len(listOf[any](s, "/anomalies")) == 2
	})

	b := s.as("admin", "/keys")
	b.click("Anomalies (2)")
	for action, state := range map[string]string{"Confirm": "confirmed", "Clear": "cleared"} {
		b.clickIn(keys[action].Name, action)
		b.confirm()
		assert.Contains(t, string(s.Do(http.MethodGet, "/keys/"+keys[action].ID, nil)), `"state":"`+state+`"`)
	}
	b.await("No anomaly waits")
}

func TestACurbIsLifted(t *testing.T) {
	s := guarded(t)
	k := s.issue("spiking")
	b := s.as("admin", "/key?id="+k.ID)
	// A profile is learned from calls as they come.
	rig.Eventually(t, "the key has a baseline", func() bool {
		time.Sleep(time.Second / 2)
		s.chat(k.Secret, "gpt-4.1", 1)
		return strings.Contains(string(s.Do(http.MethodGet, "/keys/"+k.ID+"/profile", nil)), `"learning":false`)
	})
	rig.Eventually(t, "the key is curbed", func() bool {
		var burst sync.WaitGroup
		for range 40 {
			burst.Go(func() { s.chat(k.Secret, "gpt-4.1", 1) })
		}
		burst.Wait()
		return len(listOf[any](s, "/curbs")) > 0
	})
	b.await("Curbed")

	b.visit("/keys?tab=curbs")
	b.clickIn(k.ID, "Lift")
	b.confirm()
	b.await("No key is curbed")
}
