package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

const (
	perSecond = "orders/s"
	noFigure  = "–"
)

// figure is one measurement from one trial.
type figure struct {
	measure string
	value   float64
	capped  bool // the time limit ended the trial early
}

func rate(done, asked int, took time.Duration) figure {
	return figure{measure: perSecond, value: float64(done) / took.Abs().Seconds(), capped: done < asked}
}

// report gathers the rounds' figures, in rows that keep the order in which they first came.
type report struct{ rows []*row }

type row struct {
	workload, measure string
	values            map[string][]float64 // by contender
	capped            map[string]bool
}

func (r *report) add(workload, contender string, f figure) {
	i := slices.IndexFunc(r.rows, func(row *row) bool { return row.workload == workload && row.measure == f.measure })
	if i < 0 {
		i = len(r.rows)
		r.rows = append(r.rows, &row{workload, f.measure, map[string][]float64{}, map[string]bool{}})
	}
	row := r.rows[i]
	row.values[contender] = append(row.values[contender], f.value)
	row.capped[contender] = row.capped[contender] || f.capped
}

func (r *report) markdown(contenders []string) string {
	var table strings.Builder
	line := func(cells ...string) { table.WriteString("| " + strings.Join(cells, " | ") + " |\n") }
	line(slices.Concat([]string{"Workload", "Measure"}, contenders, []string{"× Benthos", "× fastest peer"})...)
	line(append([]string{"---", "---"}, slices.Repeat([]string{"---:"}, len(contenders)+2)...)...)
	for _, row := range r.rows {
		cells := []string{row.workload, row.measure}
		for _, contender := range contenders {
			cells = append(cells, row.cell(contender))
		}
		line(append(cells, row.ratio(benthosName), row.ratio(benthosName, nodeRedName))...)
	}
	for _, row := range r.rows {
		for _, variant := range relayVariants {
			if plain, varied := median(row.values[pinflowName]), median(row.values[variant.name]); plain > 0 && varied > 0 {
				fmt.Fprintf(&table, "\n%s reaches %.0f%% of the plain %s.\n", variant.name, math.Floor(100*varied/plain), row.workload)
			}
		}
		if shared, peer := median(row.values[postgresName]), median(row.values[benthosName]); shared > 0 && peer > 0 {
			fmt.Fprintf(&table, "\n%s reaches %.2f × %s in %s.\n", postgresName, shared/peer, benthosName, row.workload)
		}
	}
	if strings.Contains(table.String(), "†") {
		table.WriteString("\n† Reached the time limit, and is rated on what it did until then.\n")
	}
	return table.String()
}

func (r *row) cell(contender string) string {
	values := r.values[contender]
	if len(values) == 0 {
		return noFigure
	}
	cell := formatValue(median(values))
	if low, high := formatValue(slices.Min(values)), formatValue(slices.Max(values)); low != high {
		cell += " (" + low + " to " + high + ")"
	}
	if r.capped[contender] {
		cell += " †"
	}
	return cell
}

// ratio is Pinflow's rate over that of the fastest of the peers.
func (r *row) ratio(peers ...string) string {
	fastest := 0.0
	for _, peer := range peers {
		fastest = max(fastest, median(r.values[peer]))
	}
	if r.measure != perSecond || fastest == 0 || len(r.values[pinflowName]) == 0 {
		return noFigure
	}
	return fmt.Sprintf("%.2f", median(r.values[pinflowName])/fastest)
}

// median is 0 for no values.
func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func formatValue(value float64) string {
	format := "%.0f"
	if value < 100 {
		format = "%.1f"
	}
	return strings.TrimSuffix(message.NewPrinter(language.English).Sprintf(format, value), ".0")
}

// hardware names the processor and the memory where /proc tells them.
func hardware() string {
	cpus, _ := os.ReadFile("/proc/cpuinfo")
	text := fmt.Sprintf("%d cores of %s", runtime.NumCPU(), cmp.Or(procField(string(cpus), "model name"), "an unnamed processor"))
	memory, _ := os.ReadFile("/proc/meminfo")
	if size, err := kilobytes(procField(string(memory), "MemTotal")); err == nil {
		text += fmt.Sprintf(", %.0f GiB of memory", float64(size)/(1<<30))
	}
	return fmt.Sprintf("%s, %s/%s, %s", text, runtime.GOOS, runtime.GOARCH, runtime.Version())
}
