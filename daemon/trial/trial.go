// Package trial describes an A/B trial of a candidate policy on a stable share of clients.
package trial

import (
	"time"

	"github.com/tideweir/tideweir/daemon/client"
)

// Arm says which policy a client is under.
type Arm string

const (
	Current   Arm = "current"
	Candidate Arm = "candidate"
)

// Trial is the terms of the one trial that may run.
type Trial struct {
	Share float64 `json:"share" doc:"Of the clients that get the candidate"`
	// Salt makes each trial pick its own clients.
	Salt    uint32    `json:"salt"`
	Base    int       `json:"base_version" doc:"The policy version in force when the trial began"`
	By      string    `json:"by"`
	Started time.Time `json:"started"`
}

// Cutoff is the hash below which a client gets the candidate.
func (t Trial) Cutoff() uint32 { return uint32(t.Share * client.HashRange) }

// ArmOf returns a client's arm.
func (t Trial) ArmOf(id client.ID) Arm {
	if !id.IsZero() && id.Hash(t.Salt) < t.Cutoff() {
		return Candidate
	}
	return Current
}
