// Package money holds amounts of the policy's currency as integers, so that sums are exact.
package money

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// Amount counts billionths of the currency unit.
type Amount int64

// Unit is one dollar, euro or yuan.
const Unit Amount = 1e9

// Max is the largest amount that Lua's numbers still count exactly.
const Max = 9_000_000 * Unit

var decimal = regexp.MustCompile(`^(\d{1,20}\.?\d{0,20}|\.\d{1,20})([eE][-+]?\d{1,2})?$`)

// Parse reads a decimal amount with up to six places.
func Parse(text string) (Amount, error) {
	if !decimal.MatchString(text) {
		return 0, fmt.Errorf("%q is not an amount; write a plain number such as 5 or 0.15", text)
	}
	value, _ := new(big.Rat).SetString(text)
	millionths := value.Mul(value, big.NewRat(1e6, 1))
	if !millionths.IsInt() {
		return 0, fmt.Errorf("%s has more than 6 decimal places", text)
	}
	if millionths.Num().Cmp(big.NewInt(int64(Max/1000))) > 0 {
		return 0, fmt.Errorf("%s is above the largest amount, %s", text, Max)
	}
	return Amount(millionths.Num().Int64() * 1000), nil
}

func (a Amount) String() string {
	if a < 0 {
		return "-" + (-a).String()
	}
	whole := strconv.FormatInt(int64(a/Unit), 10)
	if a%Unit == 0 {
		return whole
	}
	return whole + strings.TrimRight(fmt.Sprintf(".%09d", int64(a%Unit)), "0")
}

// MarshalJSON writes the exact decimal number.
func (a Amount) MarshalJSON() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalJSON reads a number as Parse does.
func (a *Amount) UnmarshalJSON(raw []byte) (err error) {
	*a, err = Parse(string(raw))
	return err
}
