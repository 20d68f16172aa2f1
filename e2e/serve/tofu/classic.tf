# A Classic Load Balancer in front of the same port.
resource "aws_security_group" "classic" {
  name   = "classic"
  vpc_id = data.aws_vpc.cluster.id
}

resource "aws_vpc_security_group_ingress_rule" "clients" {
  security_group_id = aws_security_group.classic.id
  cidr_ipv4         = "0.0.0.0/0"
  ip_protocol       = "tcp"
  from_port         = 80
  to_port           = 81
}

resource "aws_vpc_security_group_egress_rule" "to_nodes" {
  security_group_id            = aws_security_group.classic.id
  referenced_security_group_id = data.aws_security_group.nodes.id
  ip_protocol                  = "-1"
  description                  = var.revised ? "to the nodes" : null
}

resource "aws_security_group_rule" "from_classic" {
  type                     = "ingress"
  security_group_id        = data.aws_security_group.nodes.id
  source_security_group_id = aws_security_group.classic.id
  protocol                 = "tcp"
  from_port                = 30080
  to_port                  = 30080
  description              = var.revised ? "traffic and probes" : "traffic"
}

resource "aws_elb" "web" {
  name                = "classic"
  subnets             = data.aws_subnets.public.ids
  security_groups     = [aws_security_group.classic.id]
  instances           = data.aws_instances.nodes.ids
  idle_timeout        = var.revised ? 120 : 60
  connection_draining = var.revised
  listener {
    lb_protocol       = "http"
    lb_port           = var.revised ? 81 : 80
    instance_protocol = "http"
    instance_port     = 30080
  }
  health_check {
    target              = var.revised ? "HTTP:30080/" : "TCP:30080"
    interval            = 10
    timeout             = 5
    healthy_threshold   = 2
    unhealthy_threshold = 2
  }
}

output "classic" {
  value = "http://${aws_elb.web.dns_name}:${one(aws_elb.web.listener).lb_port}/"
}
