job "procscope" {
  type = "system"

  group "agent" {
    network {
      port "metrics" {}
    }

    service {
      name     = "procscope"
      port     = "metrics"
      provider = "nomad"
    }

    # The other drivers hide the machine's processes.
    task "serve" {
      driver = "raw_exec"

      config {
        command = "procscope"
        args    = ["serve", "--name", "nomad", "--listen", "${NOMAD_ADDR_metrics}"]
      }

      resources {
        cpu    = 100
        memory = 128
      }
    }
  }
}
