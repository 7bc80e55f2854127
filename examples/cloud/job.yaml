# Two pods of two ranks each. This file has not been run on a cluster: see docs/cloud.md.
#
#   kubectl create secret generic ascus --from-literal=ASCUS_JOB_TOKEN=... \
#     --from-literal=AWS_ACCESS_KEY_ID=... --from-literal=AWS_SECRET_ACCESS_KEY=...
#   kubectl apply -f examples/cloud/job.yaml
apiVersion: v1
kind: Service
metadata:
  name: ascus
spec:
  clusterIP: None # Gives each pod a name, by which the others find the first.
  publishNotReadyAddresses: true
  selector:
    job-name: ascus
---
apiVersion: batch/v1
kind: Job
metadata:
  name: ascus
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 2
  backoffLimit: 20 # When one pod is lost the other fails too, and both start again from the checkpoint.
  template:
    spec:
      subdomain: ascus
      restartPolicy: Never
      terminationGracePeriodSeconds: 120 # To finish a step and save it.
      containers:
        - name: train
          image: ascus
          imagePullPolicy: IfNotPresent
          envFrom:
            - secretRef:
                name: ascus
          env:
            - name: HOST_NUMBER
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          args:
            - --worker_num=4
            - --local_worker_num=2
            - --master_addr=ascus-0.ascus
            - --node_rank=$(HOST_NUMBER)
            - examples/cloud/train.py
            - --data=s3://your-bucket/fashion-mnist
            - --checkpoints=s3://your-bucket/run
          resources:
            limits:
              cpu: 4
              memory: 4Gi
