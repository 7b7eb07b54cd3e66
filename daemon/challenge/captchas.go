package challenge

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"image/color"
	"image/png"
	"time"

	"github.com/dchest/captcha"
)

// lua/tideweir/challenge/pool.lua knows these two as well.
const (
	// Digits is the length of a captcha's answer.
	Digits           = 6
	picturesPerBatch = 32
)

// At the library's standard size, neighbouring digits often run into each other.
const pictureWidth, pictureHeight = 300, 120

// BatchesKept is the size of the pool. Edges show only the newest 8; the other 16 outlast any ticket that names them.
const BatchesKept = 24

// Captcha is a picture (PNG) or a recording (WAV) of some digits, which are secret.
type Captcha struct {
	Answer string
	Media  []byte
}

// Batch is what is added to the pool at one time. Recordings are sixty times the size of pictures, so all
// its pictures share one in each language, with digits of its own.
type Batch struct {
	// ID is 6 hexadecimal digits.
	ID string
	// Captchas are named by the ID, and then a picture's number in two hexadecimal digits, or a language.
	Captchas map[string]Captcha
}

// NewBatch draws and records a batch.
func NewBatch() Batch {
	var id [3]byte
	_, _ = rand.Read(id[:]) // never fails
	batch := Batch{ID: hex.EncodeToString(id[:]), Captchas: map[string]Captcha{}}
	add := func(name string, render func(name string, digits []byte, media *bytes.Buffer)) {
		digits := captcha.RandomDigits(Digits)
		var media bytes.Buffer
		render(batch.ID+name, digits, &media)
		for i := range digits {
			digits[i] += '0'
		}
		batch.Captchas[batch.ID+name] = Captcha{string(digits), media.Bytes()}
	}
	// Neither encoder can fail, as a Buffer takes everything.
	encoder := png.Encoder{BufferPool: &oneBuffer{}}
	for number := range picturesPerBatch {
		add(fmt.Sprintf("%02x", number), func(name string, digits []byte, media *bytes.Buffer) {
			picture := captcha.NewImage(name, digits, pictureWidth, pictureHeight)
			picture.Palette[1] = color.Black // the library's own ink can be too pale to read
			_ = encoder.Encode(media, picture.Paletted)
		})
	}
	for _, language := range []string{"en", "zh"} {
		add(language, func(name string, digits []byte, media *bytes.Buffer) {
			_, _ = captcha.NewAudio(name, digits, language).WriteTo(media)
		})
	}
	return batch
}

// oneBuffer saves a megabyte of garbage for each picture.
type oneBuffer struct{ png.EncoderBuffer }

func (b *oneBuffer) Get() *png.EncoderBuffer { return &b.EncoderBuffer }
func (*oneBuffer) Put(*png.EncoderBuffer)    {}

// Pool is the state of the stored captchas.
type Pool struct {
	// Batches are ids, newest first.
	Batches []string
	// Age is the time since the last batch was added or, before the first, since the pool was first looked at.
	Age time.Duration
	// Wanted says that some edge has needed a captcha since then.
	Wanted bool
}

// Due says whether to add a batch. Each one goes to Redis's disk and to every node, so an unused pool rests.
func (p Pool) Due() bool {
	switch {
	case p.Wanted:
		// Every second run of the job, allowing for one that is late.
		return len(p.Batches) == 0 || p.Age >= 19*time.Second
	case len(p.Batches) < BatchesKept:
		return p.Age >= 30*time.Second
	default:
		return p.Age >= time.Hour
	}
}
