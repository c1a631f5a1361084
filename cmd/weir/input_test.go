package main

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func gzipped(text string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	w.Close()
	return packed.String()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "time,key,cost\n10.5,José,1\n11,b,2\n12,José,3\n"
	want := []decided{{"10.5", "José", 1}, {"11", "b", 2}, {"12", "José", 3}}
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for name, log := range map[string]string{
		"clean":                clean,
		"UTF-8 mark":           "\uFEFF" + clean,
		"UTF-16LE":             utf16(unicode.LittleEndian),
		"UTF-16BE":             utf16(unicode.BigEndian),
		"CRLF":                 replace("\n", "\r\n"),
		"CR CR LF":             "time,cost,key\r\r\n10.5,1,José\r\r\n11,2,b\r\r\n12,3,José",
		"no final newline":     strings.TrimSpace(clean),
		"semicolons":           replace(",", ";"),
		"decimal commas":       replace(",", ";", ".", ","),
		"tabs":                 replace(",", "\t"),
		"empty cell and tabs":  replace(",", "\t\t"),
		"bars":                 replace(",", "|"),
		"header case":          replace("time", "TIME", "key", "Key"),
		"padding":              replace(",", " , ", "\n", "\u00a0\n "),
		"quotes":               replace("key", ` "key"`, "José", `"José"`),
		"trailing delimiters":  replace("\n", ",\n"),
		"empty rows":           "\n" + replace("\n", "\n\n,,\n \n"),
		"title":                "Requests by time, \"key\" and cost\nExported 2024-01-02; all hosts\n\n" + clean,
		"Excel's separator":    "sep=;\n" + replace(",", ";"),
		"joined files":         replace("\n11", "\ntime,key,cost\n11"),
		"newest first":         "time,key,cost\n12,José,3\n11,b,2\n10.5,José,1\n",
		"CR alone":             replace("\n", "\r"),
		"joined, with marks":   "\uFEFF" + replace("\n11", "\n\uFEFFtime,key,cost\n11"),
		"other names":          replace("time", "Timestamp", "key", "Client IP"),
		"milliseconds by name": replace("time", "time_ms", "10.5", "10500", "11", "11000", "12", "12000"),
		"date and time apart":  "date,time,key,cost\n1970-01-01,0:00:10.5,José,1\n1970-01-01,00:00:11,b,2\n1970-01-01,00:00:12,José,3",
		"stray quote":          "time,key,cost,note\n10.5,José,1,a 5\" disk\n11,b,2,\n12,José,3,\"x\"",
		"gzip":                 gzipped(clean[:20]) + gzipped(clean[20:]),
		"other columns":        "cost,\"a\nnote\",key,time\n1,\"x,\ny\",José,10.5\n2,,b,11\n3,z,José,12\n",
	} {
		t.Run(name, func(t *testing.T) {
			if got := decisionsOf(t, log); !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}

func TestDistinctKeysStayApart(t *testing.T) {
	const log = "time,key\n0,Jos\xe9\n0,Jos\xe8\n0,José\n0,Jose\u0301\n0,josé\n0,7\n0,07\n"
	for _, mark := range []string{"", "\uFEFF"} {
		wantCounts(t, output(t, mark+log, "replay", "--limit=1/s", "--json", "-"), counts{7, 7, 7, 0})
	}
}

func TestTimes(t *testing.T) {
	for text, want := range map[string]json.Number{
		"0":                              "0",
		".5":                             "0.5",
		"-1.25":                          "-1.25",
		"1704207845.123456789":           "1704207845.123456789",
		"1704207845.1000000000000":       "1704207845.1",
		"1704207845,123":                 "1704207845.123",
		"2024-01-02T15:04:05Z":           "1704207845",
		"2024-01-02t15:04:05z":           "1704207845",
		"2024-01-02T15:04:05":            "1704207845",
		"2024-01-02 15:04:05,25":         "1704207845.25",
		"2024-01-02T15:04:05.000000001Z": "1704207845.000000001",
		"2024-01-02T20:34:05+05:30":      "1704207845",
		"2024-01-02T10:04:05-0500":       "1704207845",
		"2024-01-02 16:04:05+01":         "1704207845",
		"2024-01-02 16:04:05 +0100":      "1704207845",
		"2024-01-02 16:04:05 +0100 CET":  "1704207845",
		"2024-01-02 15:04:05 UTC":        "1704207845",
		"2024/01/02 15:04:05":            "1704207845",
		"20240102T150405Z":               "1704207845",
		"2024-01-02 15:04":               "1704207840",
		"1704207845250":                  "1704207845.25",
		"1704207845250.5":                "1704207845.2505",
		"1704207845000001":               "1704207845.000001",
		"1704207845000000001":            "1704207845.000000001",
		"1.70420784525E+09":              "1704207845.25",
		"[02/Jan/2024:16:04:05 +0100]":   "1704207845",
		"Tue, 02 Jan 2024 15:04:05 GMT":  "1704207845",
		"2024-01-02":                     "1704153600",
	} {
		t.Run(text, func(t *testing.T) {
			if got := decisionsOf(t, "time;key\n"+text+";a")[0].Time; got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestFlagsSettleWhatIsAmbiguous(t *testing.T) {
	for _, c := range [][3]string{
		{"02/01/2024 15:04:05", "--date-order=dmy", "1704207845"},
		{"2.1.24, 15:04", "--date-order=dmy", "1704207840"},
		{"1/2/2024 3:04:05 pm", "--date-order=mdy", "1704207845"},
		{"8/1/95 6:00", "--date-order=mdy", "807256800"},
		{"1500", "--time-unit=ms", "1.5"},
		{"1500", "--time-unit=ns", "0.0000015"},
	} {
		wantText(t, string(decisionsOf(t, "time;key\n"+c[0]+";a", c[1])[0].Time), c[2])
	}
	wantFailure(t, weir(strings.NewReader("time,key\n1/13/2024,a"), "replay", "--limit=1/s", "--date-order=dmy", "-"), exitFailure, "line 2", "check --date-order")
}

func TestCosts(t *testing.T) {
	for text, want := range map[string]int64{
		"010": 10, "+5": 5, "5.0": 5, "-5,00": -5, "010.0": 10, "1e+05": 100_000, "1.5E3": 1500, "9223372036854775807": 1<<63 - 1,
	} {
		t.Run(text, func(t *testing.T) {
			if got := decisionsOf(t, "time;key;cost\n0;a;"+text)[0].Cost; got != want {
				t.Errorf("got %d, want %d", got, want)
			}
		})
	}
}

// badHead is followed by line 6.
const badHead = "Title\n\ntime;key;cost\n\n1;a;1\n"

func TestAnAmbiguousFileStopsTheReplay(t *testing.T) {
	tests := []struct{ name, log, where, fix string }{
		{"no header", "\n1,a\n", `line 2: no header, JSON object or access log line at or below "1,a"`, "time,key"},
		{"no key column", "Title\ntime,who\n", `line 2: the header "time,who" has no field "key"`, "--key NAME"},
		{"no time column", "when,key\n", `line 1: the header "when,key" has no field "time"`, "--time NAME"},
		{"no time in JSON", `{"when":1,"ip":"a"}`, `line 1: the JSON has no field "time"`, "--time NAME"},
		{"two addresses", "time,ip,client\n", `line 1: the address could be the column "ip" or "client"`, "--field address=NAME"},
		{"a list in JSON", `[{"time":1,"key":"a"}]`, "line 1", "one object a line"},
		{"UTF-16 without a mark", "t\x00i\x00m\x00e\x00", `"t\x00i\x00m\x00e\x00"`, "UTF-8"},
		{"gzip cut short", gzipped(badHead)[:30], "cut short", "zcat"},
		{"column twice", "time,key,Time\n", `line 1: column "time"`, "remove one"},
		{"request above the header", "1,a\ntime,key\n", `line 1: request "1,a"`, "move the header"},
		{"another header", badHead + "key;time;cost", "line 6", "an argument of its own"},
		{"stray quotes that pair up", badHead + "2;\"a;1\n3;b;1\n4;c\";1", `line 6: row "2;\"a;1"`, "remove the quote"},
		{"day or month first", badHead + "01/02/2024;a;1", `line 6: time "01/02/2024"`, "--date-order"},
		{"no likely unit", badHead + "17042078450;a;1", `line 6: time "17042078450"`, "--time-unit"},
		{"a date in digits", badHead + "20240102150405;a;1", `line 6: time "20240102150405"`, "a date such as"},
		{"a shorter one", badHead + "202401021504;a;1", `line 6: time "202401021504"`, "a date such as"},
		{"rounded by a spreadsheet", badHead + "1.70421E+09;a;1", `line 6: time "1.70421E+09"`, "all its digits"},
		{"a spreadsheet's days", badHead + "45293.6278356481;a;1", `line 6: time "45293.6278356481"`, "as dates"},
		{"grouped time", badHead + "1,234;a;1", `line 6: time "1,234"`, "decimal point"},
		{"ten decimals", badHead + "1.0000000001;a;1", `line 6: time "1.0000000001"`, "nine decimals"},
		{"ten decimals in a date", badHead + "2024-01-02T15:04:05.0000000001Z;a;1", "line 6: time", "nine decimals"},
		{"zone by name", badHead + "2024-01-02 15:04:05 CST;a;1", `line 6: time "2024-01-02 15:04:05 CST"`, "its offset"},
		{"long span", badHead + "1700-01-01;a;1\n2000-01-01;a;1", "line 7: time 2000-01-01", "292 years"},
		{"grouped cost", badHead + "2;a;1.000", `line 6: cost "1.000"`, "digits alone"},
		{"nothing readable", "time,key\nnoon,a\ndusk,a", `line 2: time "noon"`, "write Unix seconds"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			wantFailure(t, replayFrom(strings.NewReader(tt.log)), exitFailure, "standard input: ", tt.where, tt.fix)
		})
	}
}

func TestAnUnreadableLineIsCountedAndShown(t *testing.T) {
	tests := []struct{ line, what, fix string }{
		{"2023-02-29;a;1", `time "2023-02-29"`, "a date such as"},
		{";a;1", `time ""`, "write Unix seconds"},
		{"\x1b[2J;a;1", `time "\x1b[2J"`, "write Unix seconds"},
		{"0001-01-01T00:00:00Z;a;1", "time", "1678 to 2261"},
		{"2; ;1", `row "2; ;1"`, "has no key"},
		{"2;\uFFFD;1", "key", "UTF-8"},
		{"2;a;", `cost ""`, "digits alone"},
		{"2;a;1.5", `cost "1.5"`, "digits alone"},
		{"2;a;9223372036854775808", "cost", "larger unit"},
		{"2;a", `row "2;a"`, "one cell"},
		{"2;a;b;1", `row "2;a;b;1"`, "one cell"},
		{`2;"a;1`, "a quoted cell", `end it with "`},
	}
	for _, tt := range tests {
		t.Run(tt.line, func(t *testing.T) {
			log := badHead + tt.line + "\n3;\"b\nc\";1\nx"
			r := weir(strings.NewReader(log), "replay", "--limit=1/s", "-")
			same(t, "status", r.status, exitOK)
			contains(t, r.stdout, "Requests          2\n", "Unreadable lines  2 (50.0%)")
			contains(t, r.stderr, "skipped standard input: line 6: "+tt.what, tt.fix, "line 9")
			wantFailure(t, weir(strings.NewReader(log), "replay", "--limit=1/s", "--strict", "-"), exitFailure, "line 6: "+tt.what)
		})
	}
}

func TestManyUnreadableLinesAreCountedAcrossBlocks(t *testing.T) {
	log := "time,key\n" + strings.Repeat("1,\"a\nb\"\n", 200_000) + strings.Repeat("x\n", 8) + "2,\"open\n" + strings.Repeat("3,a\n", 400_000)
	r := weir(strings.NewReader(log), "replay", "--limit=1/s", "--json", "-")
	contains(t, r.stdout, `"requests":600000,"keys":2,"unreadable":9`)
	contains(t, r.stderr, "line 400002: ", "line 400006: ", "skipped 4 more")
}

func TestLongestRow(t *testing.T) {
	row := "0," + strings.Repeat("k", 1<<20-len("0,\n")) + "\n"
	wantCounts(t, output(t, "time,key\n"+row+row, "replay", "--limit=1/s", "--json", "-"), counts{2, 1, 1, 1})
	wantFailure(t, replayFrom(strings.NewReader("time,key\n"+row+"0"+row)), exitFailure, "line 3", "over 1 MiB")
}

func TestAnEndlessLineIsRefusedEarly(t *testing.T) {
	const access = `192.0.2.1 - - [02/Jan/2024:15:04:05 +0000] "GET / HTTP/1.1" 200 5`
	for start, line := range map[string]string{"": "line 1", "time,key\n1,a\n": "line 3", access + "\n": "line 2", `{"time":1,"key":"a"}` + "\n": "line 2"} {
		rest := strings.NewReader(strings.Repeat("x", 16<<20))
		wantFailure(t, replayFrom(io.MultiReader(strings.NewReader(start), rest)), exitFailure, line+": the line is over 1 MiB")
		if read := rest.Size() - int64(rest.Len()); read > 2<<20 {
			t.Errorf("read %d bytes before refusing", read)
		}
	}
}

func TestAFileOfNothingReadableIsRefusedEarly(t *testing.T) {
	rest := strings.NewReader(strings.Repeat("this is no row\n", 4<<20))
	wantFailure(t, replayFrom(io.MultiReader(strings.NewReader("time,key\n"), rest)), exitFailure, "line 2")
	same(t, "it was read to the end", rest.Len() == 0, false)
}

func TestAKeyThatSpellsAColumnsNameIsNoHeader(t *testing.T) {
	wantText(t, keysOf(t, "time,key\n[02/Jan/2024:16:04:05 +0100],time"), "time")
}

func TestQuotesThatChainLinesAreReadInLinearTime(t *testing.T) {
	log := "time,key\n1,a\n" + strings.Repeat(`x","`+"\n", 100_000)
	contains(t, weir(strings.NewReader(log), "replay", "--limit=1/s", "--json", "-").stdout, `"requests":1,"keys":1,"unreadable":100000`)
}
