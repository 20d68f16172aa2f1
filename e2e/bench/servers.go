//go:build unix

package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"time"
)

const describe = "Action=DescribeLoadBalancers&Version=2015-12-01"

// A server gives the command that serves AWS's API on a port of loopback.
type server func(port string) *exec.Cmd

func (b *bench) lbsimServer(port string) *exec.Cmd {
	return exec.Command(b.lbsim, "serve", "--cloud", "aws", "--listen", port)
}

func (b *bench) motoServer(port string) *exec.Cmd {
	return exec.Command(b.moto, "--host", "127.0.0.1", "--port", port)
}

type client struct {
	url  string
	http *http.Client
}

func (c client) call(service, form string) (string, error) {
	req, err := http.NewRequest(http.MethodPost, c.url, strings.NewReader(form))
	if err != nil {
		return "", err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	// moto tells the service by the signature's scope.
	req.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=bench/20260101/us-east-1/"+
		service+"/aws4_request, SignedHeaders=host, Signature=0")
	resp, err := c.http.Do(req)
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %.300s", form, resp.Status, body)
	}
	return string(body), errors.Join(err, resp.Body.Close())
}

// serve starts a server, uses it and stops it. The cost's wall time is that to its first answer.
func (b *bench) serve(s server, use func(client) error) (cost, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return cost{}, err
	}
	c := client{"http://" + l.Addr().String(), &http.Client{Transport: &http.Transport{}, Timeout: time.Minute}}
	_, port, _ := net.SplitHostPort(l.Addr().String())
	if err := l.Close(); err != nil {
		return cost{}, err
	}
	cmd := s(port)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.dir, "TMPDIR=" + b.dir, "AWS_EC2_METADATA_DISABLED=true"}
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return cost{}, fmt.Errorf("%w (moto is on conda-forge; MOTO names its moto_server)", err)
	}
	for {
		if _, err = c.call("elasticloadbalancing", describe); !errors.Is(err, syscall.ECONNREFUSED) || time.Since(began) > time.Minute {
			break
		}
		time.Sleep(2 * time.Millisecond)
	}
	first := time.Since(began)
	if err == nil {
		err = use(c)
	}
	// Killed, so that the cost of stopping is not counted.
	err = errors.Join(err, cmd.Process.Kill())
	_ = cmd.Wait()
	return costOf(cmd.ProcessState, first), err
}

// describeOne makes one balancer and describes it n times.
func describeOne(n int) func(client) error {
	return func(c client) error {
		subnets, err := c.call("ec2", "Action=DescribeSubnets&Version=2016-11-15")
		if err != nil {
			return err
		}
		subnet := regexp.MustCompile(`subnet-[0-9a-f]+`).FindString(subnets)
		_, err = c.call("elasticloadbalancing",
			"Action=CreateLoadBalancer&Version=2015-12-01&Name=bench&Type=network&Scheme=internal&Subnets.member.1="+subnet)
		for i := 0; i < n && err == nil; i++ {
			var answer string
			if answer, err = c.call("elasticloadbalancing", describe); err == nil && !strings.Contains(answer, "<LoadBalancerName>bench<") {
				err = fmt.Errorf("the balancer is not in the answer: %.300s", answer)
			}
		}
		return err
	}
}

// rate gives calls a CPU-second, without what it costs to start and to make the balancer.
func (b *bench) rate(name string, s server, calls int) (float64, error) {
	idle, err := b.serve(s, describeOne(0))
	if err != nil {
		return 0, err
	}
	busy, err := b.serve(s, describeOne(calls))
	if err != nil {
		return 0, err
	}
	rate := float64(calls) / (busy.cpu - idle.cpu)
	b.note(fmt.Sprintf("%s, %d calls", name, calls), "%.0f calls a CPU-second, %.0f MiB", rate, busy.peak)
	return rate, nil
}

func (b *bench) api() error {
	own, err := b.rate("lbsim", b.lbsimServer, 20_000)
	if err != nil {
		return err
	}
	peer, err := b.rate("moto", b.motoServer, 1_500)
	if err != nil {
		return err
	}
	b.atLeast("lbsim to moto", own/peer, 35, "times")
	return nil
}

func (b *bench) start() error {
	firstAnswer := func(s server) (cost, error) {
		return median(3, func() (cost, error) { return b.serve(s, func(client) error { return nil }) })
	}
	feature, err := b.firstScenario("aws-nlb-local.feature")
	if err != nil {
		return err
	}
	scenario, err := b.run(5, "aws", feature)
	if err != nil {
		return err
	}
	b.note("lbsim run, an NLB with Local policy", "%s", scenario)
	own, err := firstAnswer(b.lbsimServer)
	if err != nil {
		return err
	}
	b.atMost("lbsim serve, to its first answer", own.wall, 0.5, "s")
	peer, err := firstAnswer(b.motoServer)
	if err != nil {
		return err
	}
	b.note("moto, to its first answer", "%s", peer)
	b.atMost("lbsim run to moto, by the clock", scenario.wall/peer.wall, 0.1, "times")
	b.atMost("lbsim run to moto, in CPU", scenario.cpu/peer.cpu, 0.1, "times")
	return nil
}
