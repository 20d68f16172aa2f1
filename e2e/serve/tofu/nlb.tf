# A Network Load Balancer in front of the cluster's node port.
resource "aws_security_group" "nlb" {
  name   = "nlb"
  vpc_id = data.aws_vpc.cluster.id
  ingress {
    description = var.revised ? "everyone" : "clients"
    protocol    = "tcp"
    from_port   = 80
    to_port     = 81
    cidr_blocks = ["0.0.0.0/0"]
  }
  egress {
    protocol    = "-1"
    from_port   = 0
    to_port     = 0
    cidr_blocks = [data.aws_vpc.cluster.cidr_block]
  }
}

resource "aws_vpc_security_group_ingress_rule" "from_nlb" {
  security_group_id            = data.aws_security_group.nodes.id
  referenced_security_group_id = aws_security_group.nlb.id
  ip_protocol                  = "tcp"
  from_port                    = var.revised ? 30000 : 30080
  to_port                      = 30080
}

resource "aws_lb" "web" {
  name                             = "web"
  load_balancer_type               = "network"
  subnets                          = data.aws_subnets.public.ids
  security_groups                  = [aws_security_group.nlb.id]
  enable_cross_zone_load_balancing = var.revised
}

resource "aws_lb_target_group" "web" {
  name                 = "web"
  protocol             = "TCP"
  port                 = 30080
  vpc_id               = data.aws_vpc.cluster.id
  deregistration_delay = var.revised ? 5 : 30
  health_check {
    protocol          = "HTTP"
    path              = var.revised ? "/ready" : "/"
    interval          = 10
    healthy_threshold = 2
  }
}

resource "aws_lb_target_group_attachment" "node" {
  for_each         = toset(data.aws_instances.nodes.ids)
  target_group_arn = aws_lb_target_group.web.arn
  target_id        = each.key
}

resource "aws_lb_listener" "web" {
  load_balancer_arn        = aws_lb.web.arn
  protocol                 = "TCP"
  port                     = var.revised ? 81 : 80
  tcp_idle_timeout_seconds = var.revised ? 600 : 350
  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.web.arn
  }
}

data "aws_lb" "web" {
  arn = aws_lb.web.arn
}

output "nlb" {
  value = "http://${data.aws_lb.web.dns_name}:${aws_lb_listener.web.port}/"
}
