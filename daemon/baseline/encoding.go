package baseline

import (
	"encoding/binary"
	"errors"
	"math"
	"time"
)

const (
	formatVersion = 1
	recordSize    = 8 + 4 + 1
)

var errFormat = errors.New("stored history is damaged or of an unknown format version")

// MarshalBinary encodes the history, in at most 38 kB.
func (h *History) MarshalBinary() ([]byte, error) {
	data, err := binary.Append([]byte{formatVersion}, binary.LittleEndian, &h.peaks)
	for _, r := range h.records {
		data = binary.LittleEndian.AppendUint64(data, uint64(r.start))
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(r.value))
		data = append(data, byte(r.leftOut))
	}
	return data, err
}

// UnmarshalBinary replaces the history with one that MarshalBinary encoded.
func (h *History) UnmarshalBinary(data []byte) error {
	if len(data) == 0 || data[0] != formatVersion {
		return errFormat
	}
	var stored peaks
	size, err := binary.Decode(data[1:], binary.LittleEndian, &stored)
	if data = data[1+size:]; err != nil || len(data)%recordSize != 0 {
		return errFormat
	}
	*h = History{}
	for ; len(data) > 0; data = data[recordSize:] {
		h.Add(Sample{
			Start:   time.Unix(int64(binary.LittleEndian.Uint64(data)), 0),
			Value:   float64(math.Float32frombits(binary.LittleEndian.Uint32(data[8:]))),
			LeftOut: LeftOut(data[12]),
		})
	}
	h.peaks = stored
	return nil
}
