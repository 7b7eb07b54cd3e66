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

// Parse reads an amount that a person set: a decimal with up to six places, no larger than Max.
func Parse(text string) (Amount, error) {
	amount, err := parseExact(text)
	if err == nil {
		err = amount.Check()
	}
	return amount, err
}

// Check reports an amount that a person may not set.
func (a Amount) Check() error {
	if a > Max {
		return fmt.Errorf("%s is above the largest amount, %s", a, Max)
	}
	if a%1000 != 0 {
		return fmt.Errorf("%s has more than 6 decimal places", a)
	}
	return nil
}

func parseExact(text string) (Amount, error) {
	if !decimal.MatchString(text) {
		return 0, fmt.Errorf("%q is not an amount; write a plain number such as 5 or 0.15", text)
	}
	value, _ := new(big.Rat).SetString(text)
	if value.Mul(value, big.NewRat(int64(Unit), 1)); !value.IsInt() || !value.Num().IsInt64() {
		return 0, fmt.Errorf("%s is too large, or has too many decimal places", text)
	}
	return Amount(value.Num().Int64()), nil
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

// UnmarshalJSON reads what MarshalJSON writes.
func (a *Amount) UnmarshalJSON(raw []byte) (err error) {
	*a, err = parseExact(string(raw))
	return err
}
