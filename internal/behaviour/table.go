package behaviour

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/lbsim/lbsim/internal/support/prose"
	"github.com/lbsim/lbsim/internal/world/traffic"
	"github.com/lbsim/lbsim/provider"
)

// Columns are those that a table of requests may have.
var Columns = []string{"to", "port", "protocol", "for", "from", "address", "range", "method", "header", "body", "delay", "count", "edge"}

// Table writes requests as a step takes them, without the columns that none needs.
func Table(requests []Request) [][]string {
	rows := [][]string{slices.Clone(Columns)}
	for _, r := range requests {
		row := map[string]string{
			"to": strings.Join(prose.Strings(r.Doors), ", "), "port": fmt.Sprint(r.Port), "protocol": string(r.Kind),
			"for": r.Host + r.Path, "method": r.Method, "header": r.Header, "edge": string(r.Edge),
		}
		set := func(column string, needed bool, value string) {
			if needed {
				row[column] = value
			}
		}
		set("from", r.InVPC, "VPC")
		set("address", r.Address.IsValid(), r.Address.String())
		set("range", r.Range.IsValid(), r.Range.String())
		set("body", r.Body > 0, strconv.Itoa(r.Body))
		set("delay", r.Delay > 0, r.Delay.String())
		set("count", r.Count > 1, strconv.Itoa(r.Count))
		rows = append(rows, nil)
		for _, column := range Columns {
			rows[len(rows)-1] = append(rows[len(rows)-1], row[column])
		}
	}
	for column := len(Columns) - 1; column >= 0; column-- {
		if !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] != "" }) {
			for i := range rows {
				rows[i] = slices.Delete(rows[i], column, column+1)
			}
		}
	}
	return rows
}

// ReadTable is the reverse of [Table].
func ReadTable(rows [][]string) (requests []Request, err error) {
	if len(rows) < 2 {
		return nil, errors.New("the table has no request: put one in a row below its heading")
	}
	for n, cells := range rows[1:] {
		row := map[string]string{}
		for i, column := range rows[0] {
			row[strings.ToLower(column)] = cells[i]
		}
		r, wrong := readRow(row)
		if wrong != "" {
			column, example, _ := strings.Cut(wrong, ": ")
			return nil, fmt.Errorf("request %d has %q under %s: write %s", n+1, row[column], column, example)
		}
		requests = append(requests, r)
	}
	return requests, nil
}

// readRow returns the first column that is wrong, and what belongs there.
func readRow(row map[string]string) (r Request, wrong string) {
	need := func(holds bool, what string) {
		if !holds {
			wrong = cmp.Or(wrong, what)
		}
	}
	number := func(column string, otherwise, least, most int) int {
		n, err := strconv.Atoi(cmp.Or(row[column], strconv.Itoa(otherwise)))
		need(err == nil && n >= least && n <= most, fmt.Sprintf("%s: a whole number from %d to %d", column, least, most))
		return n
	}
	for door := range strings.SplitSeq(row["to"], ",") {
		parts := strings.Split(strings.TrimSpace(door), "/")
		if need(len(parts) == 3, "to: front doors such as ingress/default/web, with commas between them"); len(parts) == 3 {
			r.Doors = append(r.Doors, provider.Object{Kind: parts[0], Namespace: parts[1], Name: parts[2]})
		}
	}
	r.Port, r.Body, r.Count = uint16(number("port", 80, 1, 65535)), number("body", 0, 0, traffic.MaxBody), number("count", 1, 1, 10_000)
	r.Kind, r.Edge, r.Header, r.InVPC = traffic.Kind(cmp.Or(row["protocol"], "HTTP")), Topic(row["edge"]), row["header"], row["from"] == "VPC"
	need(slices.Contains([]traffic.Kind{traffic.HTTP, traffic.HTTPS, traffic.HTTP2, traffic.GRPC, traffic.TCP, traffic.UDP}, r.Kind),
		"protocol: HTTP, HTTPS, HTTP/2, gRPC, TCP or UDP")
	need(r.InVPC || row["from"] == "" || row["from"] == "internet", "from: internet or VPC")
	need(r.Edge == "" || r.Edge.isMatching() || slices.Contains([]Topic{Clients, BodySize, SlowAnswer}, r.Edge),
		"edge: one such as letter-case, or nothing")
	if host, path, hasPath := strings.Cut(row["for"], "/"); host != "" || hasPath {
		r.Host, r.Path = host, "/"+path
		_, err := url.ParseRequestURI(r.Path)
		need(err == nil && !strings.Contains(path, " ") && httpguts.ValidHostHeader(host),
			"for: a host and a path, such as www.example.com/cart")
	}
	r.Method = row["method"]
	need(r.Method == "" || httpguts.ValidHeaderFieldName(r.Method), "method: one such as DELETE")
	name, value, found := strings.Cut(r.Header, ":")
	need(r.Header == "" || found && httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(value), "header: Name: value")
	r.Address, _ = netip.ParseAddr(row["address"])
	need(row["address"] == "" || r.Address.Is4() && (r.InVPC || !r.Address.IsPrivate()),
		"address: an IPv4 address, which is public unless the client is in the VPC")
	r.Range, _ = netip.ParsePrefix(row["range"])
	need(row["range"] == "" || r.Range.IsValid(), "range: one such as 198.51.100.0/24")
	r.Delay, _ = time.ParseDuration(row["delay"])
	need(row["delay"] == "" || r.Delay > 0 && r.Delay <= time.Hour, "delay: a time of at most an hour, such as 20s")
	return r, wrong
}
