package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/rs/zerolog"

	"pinflow/flows"
	"pinflow/nodes"
	"pinflow/nodes/breaker"
	"pinflow/nodes/web"
	"pinflow/runtime"
	"pinflow/runtime/deploy"
	"pinflow/runtime/notify"
	"pinflow/runtime/schedule"
	"pinflow/runtime/store"
	"pinflow/runtime/store/bolt"
	"pinflow/runtime/store/postgres"
	"pinflow/runtime/values"
)

// drainTime is how long a stop waits for the hops that are running.
const drainTime = 10 * time.Second

// engineFlags are the flags of the commands that run flows.
type engineFlags struct {
	AllowHost                   []string      `placeholder:"HOST" help:"A loopback or private host that a URL made from record data may reach. Can be repeated."`
	Waits                       retryAfterCap `embed:""`
	MaxDiskMB                   uint32        `name:"max-disk-mb" default:"10240" help:"Soft limit on stored data, in MiB. Past it, old history goes and then new records are refused; 0 is no limit."`
	HistoryDays                 float64       `default:"30" help:"How long a finished chain of exchanges is kept. Dead letters stay until they are retried or discarded."`
	PayloadDays                 float64       `default:"7" help:"How long a finished chain keeps its payload, and so can be replayed."`
	NotifierQuietMinutes        float64       `default:"5" help:"After a notification, more of the same are only counted for this long; 0 sends every one."`
	ReceiveAttemptRetentionDays float64       `default:"30" help:"How long the history of a schedule's runs is kept."`
	LogLevel                    string        `default:"info" enum:"debug,info,warn,error" help:"The least that is logged: debug, info, warn or error."`
	Salvage                     bool          `help:"Open a data file that has one broken header, perhaps without its last commit."`
	CPUProfile                  string        `name:"cpu-profile" hidden:"" placeholder:"FILE" help:"Write a CPU profile."`

	// schedulesOnce is set by the command run, which does not wait for the clock.
	schedulesOnce bool
}

// maxDays keeps a number of days within what a duration holds.
const maxDays = 36500

func (f *engineFlags) Validate() error {
	if !(f.HistoryDays > 0 && f.HistoryDays <= maxDays && f.PayloadDays > 0 && f.PayloadDays <= maxDays) {
		return fmt.Errorf("--history-days and --payload-days must be above 0, and at most %d", maxDays)
	}
	if !(f.NotifierQuietMinutes >= 0 && f.NotifierQuietMinutes <= flows.MaxQuietMinutes) {
		return fmt.Errorf("--notifier-quiet-minutes must be from 0 to %d", flows.MaxQuietMinutes)
	}
	if !(f.ReceiveAttemptRetentionDays > 0 && f.ReceiveAttemptRetentionDays <= maxDays) {
		return fmt.Errorf("--receive-attempt-retention-days must be above 0, and at most %d", maxDays)
	}
	return nil
}

func days(n float64) time.Duration { return max(1, time.Duration(n*float64(24*time.Hour))) }

// instance is a runtime with all that a command opened for it.
type instance struct {
	*runtime.Runtime
	log zerolog.Logger
	// closers run last to first, after the runtime has closed.
	closers []func() error
}

// start opens a data folder with what was deployed in it. That waits for Flows.Begin, so that no record runs on a revision that a given file replaces.
func (f *engineFlags) start(p *program, dataDir, storeURL string, options nodes.Options) (_ *instance, err error) {
	level, err := zerolog.ParseLevel(f.LogLevel)
	if err != nil {
		return nil, err
	}
	in := &instance{log: newLog(level)}
	defer func() {
		if err != nil {
			err = errors.Join(err, in.release())
		}
	}()
	releaseCollector := tuneCollector()
	in.closers = append(in.closers, func() error { releaseCollector(); return nil })
	stopProfile, err := profileCPU(f.CPUProfile)
	if err != nil {
		return nil, err
	}
	in.closers = append(in.closers, stopProfile)

	// The store comes first: its lock keeps a second process away from the rest of the folder.
	if storeURL != "" {
		release, err := bolt.LockFolder(dataDir)
		if err != nil {
			return nil, err
		}
		in.closers = append(in.closers, release)
	}
	data, err := f.openStore(dataDir, storeURL)
	if err != nil {
		return nil, err
	}
	in.closers = append(in.closers, data.Close)
	key, err := values.LoadKey(dataDir, os.Getenv("PINFLOW_SECRET_KEY"))
	if err != nil {
		return nil, err
	}
	options.Breakers = &breaker.Set{}
	options.Outbound = web.NewOutbound(web.OutboundOptions{AllowHosts: f.AllowHost, Breakers: options.Breakers})
	in.closers = append(in.closers, func() error { options.Outbound.Close(); return nil })

	in.Runtime, err = runtime.Start(context.Background(), runtime.Options{
		Store:        data,
		Types:        p.types(options),
		SecretKey:    key,
		LookupEnv:    os.LookupEnv,
		Log:          in.log,
		Limits:       f.Waits.limits(),
		MaxDiskBytes: int64(f.MaxDiskMB) << 20,
		Retention:    deploy.Retention{Chains: days(f.HistoryDays), Payloads: days(f.PayloadDays)},
		Notify:       notify.Settings{PublicURL: options.PublicURL, Quiet: time.Duration(f.NotifierQuietMinutes * float64(time.Minute))},
		Schedules:    schedule.Options{Retention: days(f.ReceiveAttemptRetentionDays), Once: f.schedulesOnce},
		Hold:         true,
	})
	if err != nil {
		return nil, err
	}
	if storeURL != "" {
		if err := in.Values.AgreeOnKey(context.Background()); err != nil {
			return nil, errors.Join(err, in.Close(context.Background()))
		}
	}
	return in, nil
}

func (f *engineFlags) openStore(dataDir, url string) (store.Store, error) {
	switch {
	case url != "":
		return postgres.Open(context.Background(), url)
	case f.Salvage:
		return bolt.Salvage(dataDir)
	}
	return bolt.Open(dataDir)
}

// deploy deploys a file unless it is as it was last given. A signal does not cut that short.
func (in *instance) deploy(file flowFile) (deployed bool, err error) {
	result, err := in.DeployFile(context.Background(), file.path, file.data)
	if err != nil {
		return false, fmt.Errorf("%s was not deployed: %w", file.path, err)
	}
	for _, warning := range result.Warnings {
		in.log.Warn().Str("flow", result.ID).Msg(warning.Error())
	}
	return result.Deployed, nil
}

// release closes the store and all else that start opened.
func (in *instance) release() error {
	var err error
	for i := len(in.closers) - 1; i >= 0; i-- {
		err = errors.Join(err, in.closers[i]())
	}
	return err
}
