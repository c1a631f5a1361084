package engine

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"
)

// maxLimitText is far longer than any real limit.
const maxLimitText = 1024

var (
	paddedSign  = regexp.MustCompile(` ?([/=]) ?`)
	spacedRate  = regexp.MustCompile(`^([^ /]+) ?([rR]?/)(?:([\d.]+) (\pL+(?: |$)))?`)
	countDigits = regexp.MustCompile(`^\d+(\.\d+e\+?\d\d?|e\+?\d\d?)?$`)
)

// ParseLimit reads a limit:
//
//	COUNT/PERIOD [token-bucket] [burst=N]
//	COUNT/PERIOD leaky-bucket [queue=N]
//	COUNT/PERIOD fixed-window [tz=ZONE]
//	COUNT/PERIOD sliding-window [slots=N]
//	COUNT/PERIOD sliding-log
//	COUNT/PERIOD sliding-counter
//	unlimited
//
// COUNT and N are whole numbers up to 1e12. PERIOD is s, m, h, d, one of their
// long names, or a multiple such as 15m, 30d or 500ms. A fixed window also takes
// month, and a ZONE such as Europe/Paris for its days or months. Extra spaces
// and letter case, a zone's aside, do not matter, and nginx's 10r/s is accepted.
func ParseLimit(text string) (Limit, error) {
	if len(text) > maxLimitText {
		return Limit{}, fmt.Errorf("limit %.20q... is %d bytes long: use at most %d", text, len(text), maxLimitText)
	}
	limit, err := parseWords(limitWords(text))
	if err == nil {
		err = limit.Validate()
	}
	if err != nil {
		return Limit{}, fmt.Errorf("limit %q: %w", text, err)
	}
	return limit, nil
}

// limitWords splits a limit into its rate, algorithm and options.
func limitWords(text string) []string {
	text = strings.Join(strings.Fields(text), " ")
	text = paddedSign.ReplaceAllString(text, "$1")
	text = spacedRate.ReplaceAllString(text, "$1$2$3$4")
	return strings.Fields(text)
}

func parseWords(words []string) (Limit, error) {
	if len(words) == 0 {
		return Limit{}, errors.New("empty: write COUNT/PERIOD, such as 100/s")
	}
	rate, options := strings.ToLower(words[0]), words[1:]
	if rate == string(unlimited) {
		if len(options) > 0 {
			return Limit{}, fmt.Errorf("nothing may follow unlimited: remove %q", options[0])
		}
		return Unlimited(), nil
	}
	count, period, err := parseRate(rate)
	if err != nil {
		return Limit{}, err
	}
	name := tokenBucket
	if len(options) > 0 && !strings.Contains(options[0], "=") {
		if name = algorithmName(strings.ToLower(options[0])); !slices.Contains(algorithmNames, name) {
			return Limit{}, fmt.Errorf("unexpected %q: after the rate comes one of the algorithms %s, or an option such as burst=N", options[0], algorithmNames)
		}
		options = options[1:]
	}

	limit := newLimit(name, count, period)
	for i, option := range options {
		if err := limit.parseOption(option); err != nil {
			return Limit{}, err
		}
		if i > 0 { // an algorithm has one option at most
			return Limit{}, fmt.Errorf("%s is given twice: keep one", name.option())
		}
	}
	return limit, nil
}

func parseRate(word string) (count int64, period time.Duration, err error) {
	countText, periodText, found := strings.Cut(word, "/")
	if !found {
		return 0, 0, fmt.Errorf("%q is not a rate: write COUNT/PERIOD, such as 100/s", word)
	}
	if count, err = parseCount("count", strings.TrimSuffix(countText, "r")); err != nil {
		return 0, 0, err
	}
	period, err = parsePeriod(periodText)
	return count, period, err
}

func (l *Limit) parseOption(word string) (err error) {
	name, value, isOption := strings.Cut(word, "=")
	switch name = strings.ToLower(name); {
	case !isOption:
		return fmt.Errorf("unexpected %q: write the rate, then one algorithm, then NAME=VALUE", word)
	case name != l.algorithm().option() || name == "":
		return l.algorithm().refuse(name)
	case name != "tz":
		l.option, err = parseCount(name, strings.ToLower(value))
		return err
	case value == "":
		return errors.New("tz is empty: name a zone, such as tz=Europe/Paris")
	}
	*l = l.withZone(value)
	return nil
}

// parseCount reads digits, perhaps with an exponent. It refuses 1.000, which is
// one to some readers and a thousand to others.
func parseCount(name, text string) (int64, error) {
	var count big.Rat
	if countDigits.MatchString(text) {
		if _, ok := count.SetString(text); ok && count.IsInt() {
			if !count.Num().IsInt64() {
				return 0, fmt.Errorf("%s %s is out of range: use at most 1e12", name, text)
			}
			return count.Num().Int64(), nil
		}
	}
	return 0, fmt.Errorf("%s %q is not a whole number: use digits alone, and a longer period for a fraction (1/2s)", name, text)
}
